package lookups

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/playbook-operator/playbook-operator/internal/expand"
	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/modules/internal/crypt"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/modules/internal/pyrandom"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var passwordOptions = []plugin.Arg{
	{Name: "length", Type: plugin.Int, Default: 20},
	{Name: "chars", Default: deep.Freeze(value.NewList("ascii_letters", "digits", ".,:-_"))},
	{Name: "encrypt", Type: plugin.String},
	{Name: "ident", Type: plugin.String},
	{Name: "seed", Type: plugin.String},
}

var passwordLookup = &plugin.Lookup{
	Name:            "ansible.builtin.password",
	Doc:             "Generates a password, and keeps it in a file unless that is /dev/null.",
	Options:         passwordOptions,
	PossibleEffects: []plugin.Effect{plugin.WriteFile},
	Run:             eachTerm(password),
}

// passwordFiles keeps two runs from making different passwords for one file.
var passwordFiles sync.Mutex

// A passwordRecord is what a password file holds.
type passwordRecord struct{ password, salt, ident string }

func password(scope plugin.Scope, term string, options *value.Map) ([]value.Value, error) {
	first, tail, _ := strings.Cut(term, " ")
	rest, inline := splitInline(tail)
	path := strings.TrimSpace(first + " " + rest)
	if !strings.HasPrefix(term, path) {
		return nil, failf("Unrecognized value after key=value parameters given to password lookup")
	}
	if inline.Len() > 0 {
		options = value.NewMap(0) // Ansible then forgets those given by name.
	}
	for key := range inline.All() {
		if !slices.Contains(namesOf(passwordOptions), value.Str(key)) {
			return nil, fmt.Errorf("Unrecognized parameter(s) given to password lookup: %s", value.Str(key)) //nolint:staticcheck // Ansible's words
		}
	}
	options, err := withInline(scope, passwordOptions, options, inline)
	if err != nil {
		return nil, err
	}
	var record passwordRecord
	if path == os.DevNull {
		err = record.complete(hosting.Of(scope), options)
	} else {
		record, err = keptPassword(scope, path, options)
	}
	if err != nil {
		return nil, err
	}
	scope.Host().AddSecret(record.password)
	if !options.Bool("encrypt") {
		return []value.Value{taint.MarkOrigin(record.password, trait.Secret)}, nil
	}
	hashed, err := record.hash(scope, options.String("encrypt"))
	return []value.Value{taint.MarkOrigin(hashed, trait.Secret)}, err
}

// keptPassword reads the file at path, and writes to it what it lacks.
func keptPassword(scope plugin.Scope, path string, options *value.Map) (passwordRecord, error) {
	path = files.Abs(scope, expand.User(path))
	passwordFiles.Lock()
	defer passwordFiles.Unlock()
	var record passwordRecord
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return record, err
	}
	var standIn *string
	if find := hosting.Of(scope).PasswordFile; find != nil {
		standIn = find(path)
	}
	if standIn != nil && *standIn != "" {
		data = []byte(*standIn)
	}
	record.password, record.salt, _ = strings.Cut(strings.TrimRight(string(data), whitespace), " salt=")
	record.salt, record.ident, _ = strings.Cut(record.salt, " ident=")
	kept := record
	if err := record.complete(hosting.Of(scope), options); err != nil || record == kept {
		return record, err
	}
	if standIn != nil {
		*standIn = record.line()
		return record, nil
	}
	if err := scope.Host().Permit(plugin.WriteFile, path); err != nil {
		return record, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return record, err
	}
	return record, files.Write(path, strings.NewReader(record.line()), 0o600, nil)
}

// saltLengths holds the schemes whose salt is not 8 characters long.
var saltLengths = map[string]int{"bcrypt": 22, "sha256_crypt": 16, "sha512_crypt": 16}

// complete generates the parts that the options call for and the record lacks.
func (r *passwordRecord) complete(host *hosting.Host, options *value.Map) error {
	if r.password == "" {
		source, err := pyrandom.New(options.Dig("seed"), host.Random())
		if err != nil {
			return err
		}
		drawn, err := draw(source, passwordAlphabet(options.Dig("chars")), options.Int("length"))
		if err != nil {
			return err
		}
		r.password = string(drawn)
	}
	scheme, ident := options.String("encrypt"), options.String("ident")
	if scheme == "" {
		return nil
	}
	if r.ident = cmp.Or(r.ident, ident); ident != "" && ident != r.ident {
		return fmt.Errorf("the ident given (%s) does not match the stored one (%s)", ident, r.ident)
	}
	if scheme == "bcrypt" {
		r.ident = cmp.Or(r.ident, "2b")
	}
	if r.salt != "" {
		return nil
	}
	salt, err := draw(pyrandom.System(host.Random()), lowercase+uppercase+digits+"./", cmp.Or(saltLengths[scheme], 8))
	r.salt = string(salt)
	return err
}

func (r *passwordRecord) line() string {
	line := r.password
	if r.salt != "" {
		line += " salt=" + r.salt
	}
	if r.ident != "" {
		line += " ident=" + r.ident
	}
	return line + "\n"
}

func (r *passwordRecord) hash(scope plugin.Scope, scheme string) (value.Value, error) {
	return crypt.Hash(scope.Context(), scope.Host().Random(), r.password, crypt.Options{Scheme: crypt.FullName(scheme), Salt: r.salt, Ident: r.ident})
}

var characterClasses = map[string]string{
	"ascii_letters": lowercase + uppercase, "ascii_lowercase": lowercase, "ascii_uppercase": uppercase,
	"digits": digits, "hexdigits": digits + "abcdefABCDEF", "octdigits": digits[:8],
	"punctuation": punctuation, "whitespace": whitespace,
	"printable": digits + lowercase + uppercase + punctuation + whitespace,
}

// passwordAlphabet joins the classes and literal characters that chars lists,
// less quotes. In text, commas part them and two commas stand for one.
func passwordAlphabet(chars value.Value) string {
	var alphabet strings.Builder
	parts := asList(chars)
	if text, ok := value.AsString(chars); ok {
		if strings.Contains(text, ",,") {
			alphabet.WriteByte(',')
		}
		parts = value.Strings(strings.Split(text, ",")).Items()
	}
	for _, part := range parts {
		alphabet.WriteString(cmp.Or(characterClasses[value.Str(part)], value.Str(part)))
	}
	return without(alphabet.String(), `"'`)
}
