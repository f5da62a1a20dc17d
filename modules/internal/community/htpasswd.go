package community

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/modules/internal/crypt"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var htpasswdModule = &plugin.Module{
	Name: "community.general.htpasswd",
	Doc:  "Adds, changes or removes a user in a web server's password file.",
	Args: files.Args(
		plugin.Arg{Name: "path", Aliases: []string{"dest", "destfile"}, Type: plugin.Path, Is: plugin.Output, Required: true},
		plugin.Arg{Name: "name", Aliases: []string{"username"}, Type: plugin.String, Required: true},
		plugin.Arg{Name: "password", Type: plugin.String, Secret: true},
		plugin.Arg{Name: "hash_scheme", Aliases: []string{"crypt_scheme"}, Type: plugin.String, Default: "apr_md5_crypt"},
		plugin.Arg{Name: "state", Type: plugin.String, Default: "present", Choices: []value.Value{"present", "absent"}},
		plugin.Arg{Name: "create", Type: plugin.Bool, Default: true},
	),
	CheckMode: true,
	Run:       htpasswd,
}

// schemeAliases are passlib's names for the best scheme that a server has.
var schemeAliases = map[string]string{
	"portable_apache_22": "apr_md5_crypt", "linux_apache_22": "sha256_crypt",
	"portable": "bcrypt", "portable_apache_24": "bcrypt", "linux_apache_24": "bcrypt",
	"host": "bcrypt", "host_apache_22": "bcrypt", "host_apache_24": "bcrypt",
}

func htpasswd(ctx context.Context, call *plugin.Call) (*value.Map, error) {
	editor, name, user := files.Edit(call), call.Args.String("path"), call.Args.String("name")
	present := call.Args.String("state") == "present"
	if len(user) > 255 || strings.ContainsAny(user, ":\n\r\t\x00") {
		return nil, fmt.Errorf("user contains invalid characters, or is longer than 255: %q", user)
	}
	path := files.Real(files.Abs(call, name))
	before, err := files.At(path).Load(ctx)
	exists := !errors.Is(err, fs.ErrNotExist)
	switch {
	case exists && err != nil:
		return nil, err
	case !exists && !present:
		return editor.Result("msg", user+" not present", "warnings", value.NewList(name+" does not exist")), nil
	case !exists && !call.Args.Bool("create"):
		return nil, fmt.Errorf("Destination %s does not exist", name) //nolint:staticcheck // Ansible's words.
	}
	lines, summary, err := editUsers(ctx, call, slices.Collect(strings.Lines(before)))
	switch {
	case err != nil:
		return nil, err
	case !exists && call.CheckMode:
		summary = "Create " + name
	case !exists:
		summary = "Created " + name + " and added " + user
	}
	if after := strings.Join(lines, ""); after != before {
		if err := editor.MakeDirs(filepath.Dir(path), files.Attributes{}); err != nil {
			return nil, err
		}
		if err := editor.Save(ctx, path, files.Text(after), editor.Wanted); err != nil {
			return nil, err
		}
	} else if err := editor.Apply(path, editor.Wanted); err != nil {
		return nil, err
	}
	if editor.Before.Len() > 0 {
		summary += " and ownership, perms or SE linux context changed"
	}
	return editor.Result("msg", summary), nil
}

// editUsers leaves comments, and an entry that has the password in any scheme, as they are.
func editUsers(ctx context.Context, call *plugin.Call, lines []string) (edited []string, summary string, err error) {
	user, password := call.Args.String("name"), call.Args.String("password")
	for i, line := range lines {
		if text := strings.TrimSpace(line); text != "" && text[0] != '#' && !strings.Contains(text, ":") {
			return nil, "", fmt.Errorf("malformed htpasswd file (error reading line %d)", i+1)
		}
	}
	isUsers := func(line string) bool { return strings.HasPrefix(line, user+":") }
	at := slices.IndexFunc(lines, isUsers)
	switch absent := call.Args.String("state") == "absent"; {
	case absent && at < 0:
		return lines, user + " not present", nil
	case absent:
		return slices.DeleteFunc(lines, isUsers), "Remove " + user, nil
	case call.Args.Dig("password") == nil:
		return nil, "", errors.New("secret must be unicode or bytes, not None: give a password")
	case at < 0:
		if at = len(lines); at > 0 {
			lines[at-1] = strings.TrimSuffix(lines[at-1], "\n") + "\n"
		}
		lines = append(lines, "")
	default:
		hash := strings.TrimRight(lines[at][len(user)+1:], "\r\n")
		if hash == password || crypt.Verify(ctx, password, hash) {
			return lines, user + " already present", nil
		}
	}
	hash, err := hashPassword(ctx, call)
	lines[at] = user + ":" + hash + "\n"
	return lines, "Add/update " + user, err
}

func hashPassword(ctx context.Context, call *plugin.Call) (string, error) {
	scheme, password := call.Args.String("hash_scheme"), call.Args.String("password")
	if scheme == "des_crypt" {
		return "", errors.New("the hash_scheme des_crypt is not supported, and keeps only 8 characters of a password: use apr_md5_crypt or bcrypt")
	}
	if scheme != "plaintext" {
		// Apache knows bcrypt only as 2y.
		return crypt.Hash(ctx, call.Host().Random(), password, crypt.Options{Scheme: cmp.Or(schemeAliases[scheme], scheme), Ident: "2y"})
	}
	if strings.ContainsAny(password, "\r\n") {
		return "", errors.New("a plaintext password must be one line")
	}
	return password, nil
}
