package model

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/moby/buildkit/frontend/dockerfile/parser"
	"github.com/moby/buildkit/frontend/dockerfile/shell"

	"github.com/playbook-operator/playbook-operator/internal/script"
)

// newImage returns what a base image is taken to be.
func newImage(dir string) *Image {
	return &Image{dir: dir, WorkDir: Home, Env: map[string]string{"HOME": Home}, Appended: map[string][]Instruction{}}
}

func (i *Image) clone() *Image {
	next := *i
	next.Env, next.Appended = maps.Clone(i.Env), maps.Clone(i.Appended)
	next.Runs, next.Borrowed, next.copies = slices.Clone(i.Runs), slices.Clone(i.Borrowed), slices.Clone(i.copies)
	return &next
}

// A builder follows a Dockerfile's instructions, with no --build-arg and no --target.
type builder struct {
	lexer *shell.Lex
	// context is the folder from which COPY takes its files.
	context string
	stages  map[string]*Image
	count   int
	// image is the stage under way. globals are the ARGs before the first, and arguments its own.
	image              *Image
	globals, arguments map[string]string
}

// build reads the Dockerfile at path. A Dockerfile does not name its context, so that
// is the folder in which most of its files are found.
func build(dir, path, text string) *Image {
	best := newImage(dir)
	parsed, err := parser.Parse(strings.NewReader(text))
	if err != nil {
		best.File, best.Text, best.Err, best.ErrLine = path, text, err, 1
		if located, ok := errors.AsType[*parser.LocationError](err); ok && len(slices.Concat(located.Locations...)) > 0 {
			best.ErrLine = slices.Concat(located.Locations...)[0].Start.Line
		}
		return best
	}
	contexts := []string{dir, filepath.Dir(filepath.Join(dir, path))}
	if !filepath.IsLocal(path) {
		contexts = append(contexts, filepath.Dir(dir))
	}
	for i, context := range slices.Compact(contexts) {
		b := &builder{lexer: shell.NewLex(parsed.EscapeToken), context: context, stages: map[string]*Image{}, image: newImage(dir), globals: map[string]string{}}
		b.arguments = b.globals
		for _, node := range parsed.AST.Children {
			b.follow(node)
		}
		if i == 0 || len(b.image.copies) > len(best.copies) {
			best = b.image
		}
	}
	best.File, best.Text = path, text
	return best
}

func (b *builder) follow(node *parser.Node) {
	var words []string
	for next := node.Next; next != nil; next = next.Next {
		words = append(words, next.Value)
	}
	if len(words) == 0 {
		return
	}
	at := Instruction{Line: node.StartLine, EndLine: node.EndLine}
	switch strings.ToUpper(node.Value) {
	case "FROM":
		b.from(words, at)
	case "ARG":
		for _, word := range words {
			name, text, hasDefault := strings.Cut(word, "=")
			if b.arguments[name] = b.globals[name]; hasDefault {
				b.arguments[name] = b.expand(text)
			}
		}
	case "ENV":
		set := map[string]string{} // the values of one instruction do not see each other
		for setting := range slices.Chunk(words, 3) {
			set[b.expand(setting[0])] = b.expand(setting[1])
		}
		maps.Copy(b.image.Env, set)
	case "WORKDIR":
		b.image.WorkDir = b.absolute(b.expand(words[0]))
	case "COPY", "ADD":
		b.copy(node, words, at)
	case "RUN":
		at.Text = strings.Join(words, " ")
		for _, heredoc := range node.Heredocs {
			at.Text += "\n" + heredoc.Content
		}
		b.run(at)
	case "ENTRYPOINT":
		b.image.Entrypoint, b.image.Command = b.commandLine(node, words), nil
	case "CMD":
		b.image.Command = b.commandLine(node, words)
	}
	b.image.LastLine = node.EndLine
}

func (b *builder) from(words []string, at Instruction) {
	b.arguments = b.globals
	at.Text = b.expand(words[0])
	if earlier := b.stages[strings.ToLower(at.Text)]; earlier != nil {
		b.image = earlier.clone()
	} else {
		b.image = newImage(b.image.dir)
		b.image.Base = at
	}
	b.stages[strconv.Itoa(b.count)] = b.image
	if len(words) == 3 {
		b.stages[strings.ToLower(words[2])] = b.image
	}
	b.count, b.arguments = b.count+1, map[string]string{}
}

// expand does to a word what a builder does: it fills in variables and takes off quotes.
func (b *builder) expand(word string) string {
	var settings []string
	for _, variables := range []map[string]string{b.arguments, b.image.Env} {
		for name, text := range variables {
			settings = append(settings, name+"="+text)
		}
	}
	expanded, _, err := b.lexer.ProcessWord(word, shell.EnvsFromSlice(settings))
	if err != nil {
		return word
	}
	return expanded
}

func (b *builder) absolute(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(b.image.Env["HOME"], rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(b.image.WorkDir, path)
}

func (b *builder) commandLine(node *parser.Node, words []string) []string {
	if node.Attributes["json"] {
		return words
	}
	split, _ := shellquote.Split(strings.Join(words, " ")) // the shell would refuse it too
	return split
}

func (b *builder) copy(node *parser.Node, words []string, at Instruction) {
	destination, origin := b.expand(words[len(words)-1]), ""
	for _, flag := range node.Flags {
		if name, ok := strings.CutPrefix(flag, "--from="); ok {
			origin = strings.ToLower(b.expand(name))
		}
	}
	for _, word := range words[:len(words)-1] {
		switch source, stage := b.expand(word), b.stages[origin]; {
		case origin == "":
			matches, _ := fs.Glob(os.DirFS(b.context), cmp.Or(filepath.Join("/", source)[1:], ".")) // a bad pattern matches nothing
			for _, match := range matches {
				b.place(filepath.Join(b.context, match), filepath.Base(match), destination)
			}
		case stage != nil:
			b.carry(stage, filepath.Join("/", source), destination)
		default:
			at.Text = b.target(filepath.Base(source), destination)
			b.image.Borrowed = append(b.image.Borrowed, at)
		}
	}
}

// target returns the path that a file of some name gets, if it is copied to destination.
func (b *builder) target(name, destination string) string {
	path := b.absolute(destination)
	source, _ := b.image.Source(path)
	isFolder := slices.Contains([]string{b.image.WorkDir, Home, "/etc/ansible", "/usr/local/bin", "/usr/bin", "/tmp"}, path) || isDir(source)
	if isFolder || strings.HasSuffix(destination, "/") {
		return filepath.Join(path, name)
	}
	return path
}

// place copies a file, or the contents of a folder.
func (b *builder) place(source, name, destination string) {
	path := b.absolute(destination)
	if !isDir(source) {
		path = b.target(name, destination)
	}
	b.image.copies = append(b.image.copies, placement{source, path})
}

// carry copies what a stage has at or under path.
func (b *builder) carry(stage *Image, path, destination string) {
	copies := slices.Clone(stage.copies)
	if source, found := stage.Source(path); found {
		b.place(source, filepath.Base(path), destination)
	}
	for _, placed := range copies {
		if rest, ok := below(path, placed.path); ok && rest != "." {
			b.image.copies = append(b.image.copies, placement{placed.source, filepath.Join(b.absolute(destination), rest)})
		}
	}
}

// run follows the commands that move the project's files, or add to a file of settings.
func (b *builder) run(at Instruction) {
	b.image.Runs = append(b.image.Runs, at)
	for _, words := range script.Commands(at.Text) {
		words = slices.DeleteFunc(words, func(word string) bool { return strings.HasPrefix(word, "-") })
		switch {
		case len(words) == 3 && slices.Contains([]string{"cp", "mv", "ln"}, words[0]):
			b.carry(b.image, b.absolute(b.expand(words[1])), b.expand(words[2]))
		case len(words) == 4 && words[0] == "echo" && words[2] == ">>":
			path := b.absolute(b.expand(words[3]))
			b.image.Appended[path] = append(slices.Clone(b.image.Appended[path]), Instruction{words[1], at.Line, at.EndLine})
		}
	}
}
