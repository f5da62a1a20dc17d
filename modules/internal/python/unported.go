package python

import "strings"

// unported lists what has no Go version in the collections that are otherwise
// implemented, so that any other name in them is known to be a mistake.
var unported = map[string]map[*kind][]string{
	"ansible.builtin": {
		moduleKind: strings.Fields(`apt apt_key apt_repository assemble cron deb822_repository debconf dnf dnf5
			dpkg_selections expect getent git group hostname iptables known_hosts mount_facts package package_facts
			pip reboot rpm_key service service_facts subversion systemd systemd_service sysvinit user
			wait_for_connection yum yum_repository`),
	},
	"kubernetes.core":      unportedKubernetes,
	"community.kubernetes": unportedKubernetes,
	"operator_sdk.util":    nil,

	"playbook_operator.core": nil,
}

var unportedKubernetes = map[*kind][]string{
	moduleKind: strings.Fields(`helm helm_info helm_plugin helm_plugin_info helm_pull helm_registry_auth helm_repository
		k8s_auth kubeconfig`),
}

// formerlyBuiltin are the collections whose plugins also answer to their short names.
var formerlyBuiltin = []string{
	"ansible.builtin", "kubernetes.core", "community.general", "community.crypto", "ansible.posix", "ansible.utils",
	"ansible.netcommon", "community.okd", "community.postgresql", "community.mysql", "community.docker", "amazon.aws",
}

// moved lists plugins that Ansible 2.9 had built in, so that old operators use them
// without asking for their collection. They are known even where it is not installed.
var moved = map[string]map[*kind][]string{
	"amazon.aws":           {moduleKind: strings.Fields("aws_s3 s3_bucket route53")},
	"ansible.posix":        {moduleKind: strings.Fields("authorized_key patch synchronize")},
	"ansible.utils":        {filterKind: strings.Fields("hwaddr ipmath ipsubnet macaddr nthhost")},
	"community.crypto":     {moduleKind: strings.Fields("get_certificate openssh_keypair openssl_dhparam openssl_pkcs12")},
	"community.general":    {moduleKind: strings.Fields("git_config ini_file java_cert java_keystore mail slack xml"), lookupKind: {"dig", "filetree"}},
	"community.mysql":      {moduleKind: strings.Fields("mysql_db mysql_info mysql_replication mysql_user mysql_variables")},
	"community.postgresql": {moduleKind: strings.Fields("postgresql_db postgresql_ext postgresql_privs postgresql_query postgresql_schema postgresql_user")},
}
