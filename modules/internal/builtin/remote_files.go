package builtin

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/modules/internal/program"
	"github.com/playbook-operator/playbook-operator/modules/internal/shell"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A remoteFile is what is known of a path on another host. A link is followed.
type remoteFile struct {
	// path has ~ and variables expanded, and resolved has its links followed too.
	path, resolved string
	isLink         bool
	// mode is st_mode, or 0 if nothing is there.
	mode                   uint32
	uid, gid, size         int
	owner, group, checksum string
}

func (f *remoteFile) isDir() bool { return f.mode&unix.S_IFMT == unix.S_IFDIR }

func (s remoteShell) inspect(name string) (*remoteFile, error) {
	const script = `printf '%s\0' "$1"
[ -L "$1" ] && printf %s "$(readlink -f -- "$1" || echo "$1")"
printf '\0'
[ -e "$1" ] || exit 0
stat -L -c '%f %u %g %s %U %G' -- "$1" || exit
if [ -f "$1" ] && [ -r "$1" ]; then sha1sum <"$1"; fi`
	printed, err := s.run(nil, script, name)
	parts := strings.SplitN(printed, "\x00", 3)
	if err != nil || len(parts) < 3 {
		return nil, cmp.Or(err, errors.New("the host's shell gave no answer"))
	}
	f := &remoteFile{path: parts[0], resolved: cmp.Or(parts[1], parts[0]), isLink: parts[1] != ""}
	// What is missing has no fields, and what cannot be read no checksum.
	_, _ = fmt.Sscanf(strings.ReplaceAll(parts[2], "\n", " "), "%x %d %d %d %s %s %s", &f.mode, &f.uid, &f.gid, &f.size, &f.owner, &f.group, &f.checksum)
	return f, nil
}

// content streams a file from the host.
func (s remoteShell) content(name string) files.Content {
	return func() (io.ReadCloser, error) {
		reader, writer := io.Pipe()
		ctx, cancel := context.WithCancel(s.ctx)
		command, done := s.command(`cat <"$1"`, name), make(chan struct{})
		command.Stdout = writer
		go func() {
			defer close(done)
			_, err := remoteShell{ctx, s.call, s.on}.succeed(command)
			writer.CloseWithError(err)
		}()
		return remoteReader{reader, func() { cancel(); <-done }}, nil
	}
}

// A remoteReader ends its command when it is closed.
type remoteReader struct {
	*io.PipeReader
	end func()
}

func (d remoteReader) Close() error {
	defer d.end()
	return d.PipeReader.Close()
}

func remoteSlurp(ctx context.Context, call *plugin.Call, on *hosting.Remote) (*value.Map, error) {
	s := remoteShell{ctx, call, on}
	file, err := s.inspect(call.Args.String("src"))
	switch {
	case err != nil:
		return nil, err
	case file.mode == 0:
		return nil, notSlurped(call, "file not found", file.path)
	case file.isDir():
		return nil, notSlurped(call, "source is a directory and must be a file", file.path)
	case file.checksum == "":
		return nil, notSlurped(call, "file is not readable", file.path)
	}
	text, err := s.content(file.path).Load(ctx)
	if err != nil {
		return nil, err
	}
	return value.MapOf("content", base64.StdEncoding.EncodeToString([]byte(text)), "source", file.path, "encoding", "base64"), nil
}

func remoteFetch(ctx context.Context, call *plugin.Call, on *hosting.Remote) (*value.Map, error) {
	s := remoteShell{ctx, call, on}
	file, err := s.inspect(call.Args.String("src"))
	problem := "file is not readable, not transferring, ignored"
	switch {
	case err != nil:
		return nil, err
	case file.mode == 0:
		problem = "the remote file does not exist, not transferring, ignored"
	case file.isDir():
		problem = "remote file is a directory, fetch cannot work on directories"
	case file.checksum != "":
		return saveFetched(ctx, call, s.content(file.path), file.checksum)
	}
	return value.MapOf("changed", false, "failed", call.Args.Bool("fail_on_missing"), "file", file.path, "msg", problem), nil
}

// A remoteCopier puts files in place on another host, for copy and template.
type remoteCopier struct {
	remoteShell
	wanted files.Attributes
}

func newRemoteCopier(ctx context.Context, call *plugin.Call, on *hosting.Remote) remoteCopier {
	return remoteCopier{remoteShell{ctx, call, on}, files.Edit(call).Wanted}
}

// A source is what a file on another host is made from.
type source struct {
	// content is nil for a file that is on that host already.
	content        files.Content
	path, checksum string
	mode           uint32
}

func (c remoteCopier) localSource(content files.Content, name string) (source, error) {
	from := source{content: content, path: name, mode: 0o600}
	if status, err := files.Stat(name, true); err == nil {
		from.mode = status.Mode
	}
	var err error
	from.checksum, err = content.Digest(c.ctx, "sha1")
	return from, err
}

func (c remoteCopier) upload(content files.Content, name, dest string) (*value.Map, error) {
	from, err := c.localSource(content, name)
	if err != nil {
		return nil, err
	}
	return c.put(from, dest)
}

func remoteTemplate(ctx context.Context, call *plugin.Call, on *hosting.Remote) (*value.Map, error) {
	return withTemplate(call, func(src string, _ value.Value, content files.Content) (*value.Map, error) {
		return newRemoteCopier(ctx, call, on).upload(content, src, call.Args.String("dest"))
	})
}

func remoteCopy(ctx context.Context, call *plugin.Call, on *hosting.Remote) (*value.Map, error) {
	c := newRemoteCopier(ctx, call, on)
	content, src, dest := call.Args.Dig("content"), call.Args.String("src"), call.Args.String("dest")
	switch {
	case dest == "":
		return nil, errors.New("dest is required")
	case content == nil && src == "":
		return nil, errors.New("src (or content) is required")
	case content != nil && src != "":
		return nil, errors.New("src and content are mutually exclusive")
	case content != nil:
		text, err := asFileText(content)
		if err != nil {
			return nil, err
		}
		return c.upload(files.Text(text), "", dest)
	case call.Args.Bool("remote_src"):
		return c.copyThere(src, dest)
	}
	found, err := call.FindFile("files", src)
	if err != nil {
		return nil, err
	}
	if !files.IsDir(found) {
		return c.copyFile(found, dest)
	}
	root := dest
	if !strings.HasSuffix(src, "/") {
		root = path.Join(dest, filepath.Base(found))
	}
	changed, err := c.copyTree(found, root, nil)
	return value.MapOf("changed", changed, "dest", strings.TrimSuffix(dest, "/")+"/", "src", found), err
}

func (c remoteCopier) copyThere(src, dest string) (*value.Map, error) {
	file, err := c.inspect(src)
	switch {
	case err != nil:
		return nil, err
	case file.mode == 0:
		return nil, failf("Source %s not found", src)
	case file.isDir():
		return nil, errors.New("remote_src of a folder is not supported on another host; run cp with the command module")
	case file.checksum == "":
		return nil, failf("Source %s not readable", src)
	}
	return c.put(source{path: file.path, checksum: file.checksum, mode: file.mode}, dest)
}

func (c remoteCopier) copyFile(src, dest string) (*value.Map, error) {
	content, err := decrypted(c.call, src)
	if err != nil {
		return nil, err
	}
	return c.upload(content, src, dest)
}

// copyTree is copier.copyTree for another host.
func (c remoteCopier) copyTree(src, dest string, above []string) (changed bool, err error) {
	entries, err := os.ReadDir(src)
	if err != nil {
		return false, err
	}
	if changed, err = c.makeDirs(dest); err != nil {
		return changed, err
	}
	above = append(above, files.Real(src))
	for _, entry := range entries {
		from, to, differs := filepath.Join(src, entry.Name()), path.Join(dest, entry.Name()), false
		followed := c.call.Args.Dig("local_follow") != false && files.Exists(from) && !slices.Contains(above, files.Real(from))
		switch {
		case entry.Type() == fs.ModeSymlink && !followed:
			differs, err = c.copyLink(from, to)
		case files.IsDir(from):
			differs, err = c.copyTree(from, to, above)
		default:
			var result *value.Map
			result, err = c.copyFile(from, to)
			differs = result.Bool("changed")
		}
		if changed = changed || differs; err != nil {
			break
		}
	}
	return changed, err
}

// change runs script unless test holds, or the task is in check mode. It reports whether the test failed.
func (c remoteCopier) change(test, script, name string) (bool, error) {
	if c.call.CheckMode {
		script = ":"
	}
	printed, err := c.run(nil, test+" && exit; echo changed; "+script, name)
	return printed != "", err
}

func (c remoteCopier) copyLink(src, dest string) (bool, error) {
	target, err := os.Readlink(src)
	if err != nil {
		return false, err
	}
	return c.change(`[ "$(readlink -- "$1")" = `+shell.Quote(target)+" ]", "ln -sfn -- "+shell.Quote(target)+` "$1"`, dest)
}

// makeDirs gives each folder that it makes the task's owner, group and directory_mode.
func (c remoteCopier) makeDirs(dir string) (bool, error) {
	attributes, _, err := attributeSteps(c.wanted.WithMode(c.call.Args.Dig("directory_mode")), &remoteFile{mode: unix.S_IFDIR | 0o755, uid: -1, gid: -1}, `"$1"`)
	if err != nil {
		return false, err
	}
	return c.change(`[ -d "$1" ]`, `set -e; folder() { [ -d "$1" ] && return; folder "$(dirname -- "$1")"; [ -d "$1" ] || mkdir -- "$1"; `+attributes+` }; folder "$1"`, dir)
}

// attributeSteps returns the commands that give a file the attributes, and whether it lacks any of them.
func attributeSteps(want files.Attributes, file *remoteFile, word string) (steps string, differs bool, err error) {
	if want.Owner != "" {
		steps += "chown -- " + shell.Quote(want.Owner) + " " + word + "; "
		differs = want.Owner != file.owner && want.Owner != strconv.Itoa(file.uid)
	}
	if want.Group != "" {
		steps += "chgrp -- " + shell.Quote(want.Group) + " " + word + "; "
		differs = differs || want.Group != file.group && want.Group != strconv.Itoa(file.gid)
	}
	if want.Mode == nil {
		return steps, differs, nil
	}
	mode, err := files.Mode(want.Mode, file.mode)
	return steps + "chmod -- " + files.Octal(mode) + " " + word + "; ", differs || mode != file.mode&files.Permissions, err
}

// destination finds the file that dest means.
func (c remoteCopier) destination(from source, dest string) (*remoteFile, error) {
	file, err := c.inspect(dest)
	switch {
	case err != nil:
		return nil, err
	case !file.isDir() && !strings.HasSuffix(dest, "/"):
	case from.path == "":
		return nil, errors.New("can not use content with a dir as dest")
	default:
		if _, err := c.makeDirs(dest); err != nil {
			return nil, err
		}
		if file, err = c.inspect(path.Join(dest, filepath.Base(from.path))); err != nil {
			return nil, err
		}
	}
	if file.isLink && file.mode != 0 && c.call.Args.Bool("follow") {
		file.path, file.isLink = file.resolved, false
	}
	return file, nil
}

func (c remoteCopier) put(from source, dest string) (*value.Map, error) {
	args := c.call.Args
	if expected := args.String("checksum"); expected != "" && expected != from.checksum {
		return value.MapOf("checksum", from.checksum, "expected_checksum", expected), failf("Copied file does not match the expected checksum. Transfer failed.")
	}
	file, err := c.destination(from, dest)
	if err != nil {
		return nil, err
	}
	result := value.MapOf("changed", false, "dest", file.path, "src", cmp.Or(from.path, file.path))
	if !args.Bool("force") && (file.mode != 0 || file.isLink) {
		return result, nil
	}
	if value.Equal(c.wanted.Mode, "preserve") || c.wanted.Mode == nil && from.content == nil && file.mode == 0 {
		c.wanted.Mode = int(from.mode & files.Permissions)
	}
	result.Set("checksum", from.checksum)
	if file.checksum == from.checksum && !file.isLink {
		err = c.adjust(file, result)
	} else {
		err = c.replace(from, file, result)
	}
	if err != nil || c.call.CheckMode {
		return result, err
	}
	if result.Bool("changed") {
		if file, err = c.inspect(file.path); err != nil {
			return result, err
		}
	}
	result.Update(value.MapOf("uid", file.uid, "gid", file.gid, "owner", file.owner, "group", file.group, "mode", files.Octal(file.mode), "state", "file", "size", file.size))
	return result, nil
}

// adjust gives the attributes to a file whose content is right.
func (c remoteCopier) adjust(file *remoteFile, result *value.Map) error {
	steps, differs, err := attributeSteps(c.wanted, file, `"$1"`)
	result.Update(value.MapOf("changed", differs, "path", file.path))
	if err == nil && differs && !c.call.CheckMode {
		_, err = c.run(nil, "set -e; "+steps, file.path)
	}
	return err
}

// replace writes a new file beside the old one, and moves it into place once it is whole and valid.
func (c remoteCopier) replace(from source, file *remoteFile, result *value.Map) error {
	if err := c.addDiff(from, file, result); err != nil || c.call.CheckMode {
		result.Set("changed", true)
		return err
	}
	script, backup, err := c.replacement(from, file)
	if err != nil {
		return err
	}
	command := c.command(script, file.path, from.path)
	if from.content != nil {
		input, err := from.content()
		if err != nil {
			return err
		}
		defer func() { _ = input.Close() }()
		command.Stdin = input
	}
	ran, err := program.Run(c.ctx, hosting.Of(c.call), command)
	if status, invalid := strings.CutPrefix(ran.Stdout[strings.LastIndexByte(ran.Stdout, 0)+1:], "invalid "); invalid {
		code, _ := strconv.Atoi(status)
		result.Update(value.MapOf("exit_status", code, "stdout", strings.TrimSuffix(ran.Stdout, "\x00invalid "+status), "stderr", ran.Stderr))
		return errors.New("failed to validate")
	}
	if err != nil || ran.Code != 0 {
		return cmp.Or(err, errors.New(strings.TrimSpace(ran.Stderr)))
	}
	if result.Set("changed", true); backup != "" {
		result.Set("backup_file", backup)
	}
	return nil
}

// replacement returns the script of replace, which takes the destination and the source, and the name of the backup.
func (c remoteCopier) replacement(from source, file *remoteFile) (script, backup string, err error) {
	args, old := c.call.Args, *file
	script = `set -e; folder=$(dirname -- "$1")
[ -d "$folder" ] || { echo "Destination directory $folder does not exist" >&2; exit 1; }
`
	if args.Bool("unsafe_writes") {
		script += `[ -w "$folder" ] || folder=/tmp` + "\n"
	}
	script += `[ -w "$folder" ] || { echo "Destination $folder not writable" >&2; exit 1; }
new=$(mktemp "$folder/.ansible_tmpXXXXXX"); trap 'rm -f -- "$new"' EXIT
`
	if from.content == nil {
		script += `exec <"$2"` + "\n"
	}
	script += `cat >"$new"
[ "$(sha1sum <"$new")" = '` + from.checksum + `  -' ] || { echo 'Copied file does not match the expected checksum. Transfer failed.' >&2; exit 1; }
`
	if old.mode == 0 || old.isLink {
		old.mode, script = 0o644, script+`chmod -- =rw "$new"; `
	} else {
		script += fmt.Sprintf(`chown -- %d:%d "$new" 2>/dev/null || :; chmod -- %s "$new"; `, old.uid, old.gid, files.Octal(old.mode))
	}
	steps, _, err := attributeSteps(c.wanted, &old, `"$new"`)
	if script += steps; args.Bool("validate") {
		words, unsplit := shell.Split(args.String("validate"))
		if unsplit != nil || !strings.Contains(args.String("validate"), "%s") {
			return "", "", fmt.Errorf("validate must contain %%s: %s", args.String("validate"))
		}
		for _, word := range words {
			script += strings.ReplaceAll("'"+strings.ReplaceAll(word, "'", `'\''`)+"' ", "%s", `'"$new"'`)
		}
		script += `|| { printf '\0invalid %d' $?; exit 1; }; `
	}
	if args.Bool("backup") && file.mode != 0 {
		backup = fmt.Sprintf("%s.%d.%s~", file.path, os.Getpid(), c.call.Host().Now().Format("2006-01-02@15:04:05"))
		script += `cp -p -- "$1" ` + shell.Quote(backup) + "; "
	}
	if script += `if [ -L "$1" ]; then rm -- "$1"; fi; mv -f -- "$new" "$1"`; args.Bool("unsafe_writes") {
		script += ` 2>/dev/null || cat "$new" >"$1"`
	}
	return script, backup, err
}

func (c remoteCopier) addDiff(from source, file *remoteFile, result *value.Map) error {
	const largest = 100 << 10
	diff := value.NewList()
	if result.Set("diff", diff); !c.call.Diff || from.content == nil || file.size > largest {
		return nil
	}
	var before string
	if file.checksum != "" {
		var err error
		if before, err = c.content(file.path).Load(c.ctx); err != nil {
			return err
		}
	}
	diff.Append(textDiff(file.path, before, string(from.content.Head(largest))))
	return nil
}
