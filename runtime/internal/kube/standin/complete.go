package standin

import (
	"cmp"
	"fmt"
	"hash/crc32"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/patch"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// completed returns object with what an API server adds to it and playbooks read.
func (s *Server) completed(e *entry, object *value.Map, replaces bool) *value.Map {
	kind := e.ref.Kind
	object = patch.Defaulted(kind, object)
	fill := func(v value.Value, path ...string) {
		if object.Dig(path...) == nil {
			object = object.With(v, path...)
		}
	}
	// assign is fill for what the server decides once, on creation. A replacement must repeat it.
	assign := func(first value.Value, path ...string) {
		if e.Object != nil {
			first = e.Object.Dig(path...)
		}
		if first != nil && !replaces {
			fill(first, path...)
		}
	}
	if hasStatus(kind) && e.Object.Has("status") {
		fill(e.Object.Dig("status"), "status")
	}
	switch kind.APIVersion() + " " + kind.Kind {
	case "v1 Namespace":
		fill(e.ref.Name, "metadata", "labels", "kubernetes.io/metadata.name")
		fill("Active", "status", "phase")
	case "v1 Service":
		if object.String("spec", "type") != "ExternalName" {
			ip := cmp.Or(object.String("spec", "clusterIP"), e.Object.String("spec", "clusterIP"), address("10.96", e.ref))
			object = object.With(ip, "spec", "clusterIP")
			fill(value.NewList(object.Dig("spec", "clusterIP")), "spec", "clusterIPs")
			object = withNodePorts(e.ref, object)
		}
		fill(value.NewMap(0), "status", "loadBalancer")
	case "networking.k8s.io/v1 Ingress":
		fill(value.NewMap(0), "status", "loadBalancer")
	case "apps/v1 StatefulSet":
		fill(1, "spec", "replicas")
		fill("RollingUpdate", "spec", "updateStrategy", "type")
		for _, count := range []string{"replicas", "availableReplicas"} {
			fill(0, "status", count)
		}
	case "apps/v1 DaemonSet":
		for _, count := range []string{"currentNumberScheduled", "desiredNumberScheduled", "numberMisscheduled", "numberReady"} {
			fill(0, "status", count)
		}
	case "batch/v1 Job":
		if e.Object != nil || !object.Map("spec").Has("parallelism") {
			assign(1, "spec", "completions")
		}
		if !object.Bool("spec", "manualSelector") {
			assign(e.ref.Name, "spec", "template", "metadata", "labels", "job-name")
			assign(e.ref.Name, "spec", "template", "metadata", "labels", "batch.kubernetes.io/job-name")
		}
	case "v1 Pod", "v1 PersistentVolumeClaim":
		fill("Pending", "status", "phase")
	case "apiextensions.k8s.io/v1 CustomResourceDefinition":
		fill(conditions("NamesAccepted", "Established"), "status", "conditions")
	case "route.openshift.io/v1 Route":
		object = object.With(hostOf(e.ref, object), "spec", "host")
		fill(admitted(e.ref, object), "status", "ingress")
	}
	if hasStatus(kind) && patch.HasType(kind) {
		fill(value.NewMap(0), "status")
	}
	return sorted(object)
}

func hostOf(ref plugin.Ref, route *value.Map) string {
	return cmp.Or(route.String("spec", "host"), ref.Name+"-"+ref.Namespace+"."+appsDomain)
}

// admitted returns the status.ingress that OpenShift's router gives a Route.
func admitted(ref plugin.Ref, route *value.Map) *value.List {
	return value.NewList(value.MapOf("host", hostOf(ref, route), "routerName", "default", "routerCanonicalHostname", "router-default."+appsDomain,
		"wildcardPolicy", "None", "conditions", conditions("Admitted")))
}

// withNodePorts gives a Service that is reached through the nodes the ports that it lacks there.
func withNodePorts(ref plugin.Ref, service *value.Map) *value.Map {
	if kind := service.String("spec", "type"); kind != "NodePort" && kind != "LoadBalancer" {
		return service
	}
	const first, count = 30000, 2768
	ports := value.NewList()
	for i, item := range service.List("spec", "ports") {
		if port, ok := item.(*value.Map); ok && !port.Bool("nodePort") {
			item = port.With(first+(int(crc32.ChecksumIEEE([]byte(ref.String()))%count)+i)%count, "nodePort")
		}
		ports.Append(item)
	}
	return service.With(ports, "spec", "ports")
}

// address returns an IP address that follows from an object's name.
func address(network string, ref plugin.Ref) string {
	sum := crc32.ChecksumIEEE([]byte(ref.String()))
	return fmt.Sprintf("%s.%d.%d", network, sum>>8&0xff, sum%254+1)
}

func conditions(types ...string) *value.List {
	list := value.NewList()
	for _, name := range types {
		list.Append(value.MapOf("type", name, "status", "True"))
	}
	return list
}
