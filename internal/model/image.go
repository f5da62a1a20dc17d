package model

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Home is $HOME and the working directory in the base images of operators.
const Home = "/opt/ansible"

// An Image is the last stage of a project's Dockerfile, with the stages that it is built on.
// Without a Dockerfile, it is the project's folder at Home.
type Image struct {
	// File is the Dockerfile, relative to the project's folder, or empty. Text is what it holds.
	File, Text string
	// Err says why the Dockerfile cannot be read, and ErrLine where.
	Err     error
	ErrLine int
	// Base is the FROM that names an image. Its Text is that image, with the defaults of ARG filled in.
	Base Instruction
	// Runs are the RUN instructions.
	Runs []Instruction
	// Borrowed are the COPY --from of other images. The Text of each is the destination.
	Borrowed []Instruction
	// Appended are the lines that RUN adds to a file with echo, by the file's path.
	Appended map[string][]Instruction
	// LastLine is where the last instruction ends.
	LastLine int
	// Env has what ENV sets, and HOME.
	Env                 map[string]string
	WorkDir             string
	Entrypoint, Command []string

	// dir is the project's folder.
	dir    string
	copies []placement
}

// An Instruction is part of a Dockerfile. Lines count from 1.
type Instruction struct {
	Text          string
	Line, EndLine int
}

// A placement says that a file or folder outside the image is at a path in it.
type placement struct{ source, path string }

// Image returns the project's image. It is never nil.
func (p *Project) Image() *Image { return p.image() }

// Source returns the file or folder from which the Dockerfile makes a path of the image.
func (i *Image) Source(path string) (source string, found bool) {
	for _, placed := range slices.Backward(i.copies) {
		if rest, ok := below(placed.path, path); ok && exists(filepath.Join(placed.source, rest)) {
			return filepath.Join(placed.source, rest), true
		}
	}
	return "", false
}

// Locate returns the file here that an absolute path means to the operator in its image.
// The path is one of the image's, or was joined to a folder of the project's, which
// the image may have put elsewhere. It comes back as it is if it exists here, or is not known.
func (i *Image) Locate(path string) string {
	if exists(path) {
		return path
	}
	inProject, isInProject := below(i.dir, path)
	meanings := []string{path}
	if isInProject {
		meanings = append(i.pathsOf(path), filepath.Join(i.WorkDir, inProject))
	}
	for _, meaning := range meanings {
		if source, found := i.Source(meaning); found {
			return source
		}
	}
	// A working copy may hold more than the Dockerfile says, such as what a RUN would fetch.
	for _, root := range []string{i.WorkDir, Home} {
		if rest, ok := below(root, path); ok && !isInProject {
			return filepath.Join(i.dir, rest)
		}
	}
	return path
}

// Ships reports whether the Dockerfile copies a program of some name into the image.
func (i *Image) Ships(program string) bool {
	return slices.ContainsFunc(i.copies, func(placed placement) bool { return filepath.Base(placed.path) == program }) ||
		slices.ContainsFunc(i.Borrowed, func(at Instruction) bool { return filepath.Base(at.Text) == program })
}

// pathsOf returns where a file here would be in the image.
func (i *Image) pathsOf(source string) (paths []string) {
	for _, placed := range slices.Backward(i.copies) {
		if rest, ok := below(placed.source, source); ok {
			paths = append(paths, filepath.Join(placed.path, rest))
		}
	}
	return paths
}

func isDockerfile(name string) bool {
	name = strings.ToLower(name)
	return (strings.Contains(name, "dockerfile") || strings.Contains(name, "containerfile")) &&
		!strings.Contains(name, "bundle") && !slices.Contains([]string{".dockerignore", ".go", ".md", ".in", ".j2"}, filepath.Ext(name))
}

// findImage takes the first Dockerfile that ships a watches file, or else one that stands where the SDK puts it.
func (p *Project) findImage() *Image {
	usual := []string{"Dockerfile", "Containerfile", "build/Dockerfile", "build/Containerfile"}
	candidates := slices.Clone(usual)
	for _, f := range p.files() {
		// A folder with a watches file is another operator's.
		top, _, nested := strings.Cut(f.path, "/")
		if isDockerfile(filepath.Base(f.path)) && (!nested || !hasWatches(filepath.Join(p.Dir, top))) {
			candidates = append(candidates, f.path)
		}
	}
	var fallback *Image
	for _, path := range append(candidates, p.dockerfilesAbove()...) {
		text := p.file(path).text()
		if text == "" {
			continue
		}
		image := build(p.Dir, path, text)
		if image.shipsWatches() {
			return image
		}
		if fallback == nil && slices.Contains(usual, path) {
			fallback = image
		}
	}
	if fallback == nil {
		return newImage(p.Dir)
	}
	return fallback
}

// dockerfilesAbove lists those of a repository that keeps its operator in a folder.
func (p *Project) dockerfilesAbove() (paths []string) {
	parent := filepath.Dir(p.Dir)
	if !exists(filepath.Join(parent, ".git")) || exists(filepath.Join(p.Dir, ".git")) || hasWatches(parent) {
		return nil
	}
	for _, pattern := range []string{"*", "docker/*", "build/*", "build/*/*"} {
		found, _ := fs.Glob(os.DirFS(parent), pattern) // the patterns are valid
		for _, path := range found {
			if isDockerfile(filepath.Base(path)) {
				paths = append(paths, filepath.Join("..", path))
			}
		}
	}
	return paths
}

func hasWatches(dir string) bool { return exists(filepath.Join(dir, "watches.yaml")) }

func (i *Image) shipsWatches() bool {
	return slices.ContainsFunc(i.copies, func(placed placement) bool {
		isWatches := strings.HasPrefix(filepath.Base(placed.source), "watches") && filepath.Dir(placed.source) == i.dir
		return isWatches || placed.source == i.dir
	})
}
