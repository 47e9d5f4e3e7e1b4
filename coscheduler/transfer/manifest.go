package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/huddle-sched/huddle/internal/table"
)

// Limits on a manifest. They keep one node's part of it within one message.
const (
	MaxFiles         = 100_000
	maxPathBytes     = 4096
	maxManifestBytes = 16 << 20
)

// File is a file to copy from one node's shared folder into another's.
type File struct{ Src, Dst, Path, DstPath string }

// Manifest is files that have been checked, with clean paths.
type Manifest struct {
	Files []File
	// written says of each path that the manifest touches whether it is written, or only read.
	written map[location]bool
	bytes   int
}

type location struct{ node, path string }

// Add refuses a path that leads out of the folder, or that the manifest would both write and otherwise use.
func (m *Manifest) Add(file File) (err error) {
	if m.written == nil {
		m.written = map[location]bool{}
	}
	file.DstPath = cmp.Or(file.DstPath, file.Path)
	if err := cmp.Or(CheckNodes(file.Src, file.Dst), clean(&file.Path), clean(&file.DstPath)); err != nil {
		return err
	}
	source, target := location{file.Src, file.Path}, location{file.Dst, file.DstPath}
	if m.written[source] {
		return fmt.Errorf("%q on %s is both read and written", source.path, source.node)
	}
	m.written[source] = false
	if written, used := m.written[target]; written {
		return fmt.Errorf("%q on %s is written twice", target.path, target.node)
	} else if used {
		return fmt.Errorf("%q on %s is both read and written", target.path, target.node)
	}
	m.written[target] = true
	if m.bytes += len(file.Path) + len(file.DstPath); m.bytes > maxManifestBytes || len(m.Files) == MaxFiles {
		return fmt.Errorf("a request has at most %d files, and %d MiB of paths", MaxFiles, maxManifestBytes>>20)
	}
	m.Files = append(m.Files, file)
	return nil
}

func clean(name *string) error {
	switch cleaned := path.Clean(*name); {
	case *name == "":
		return errors.New("the path is missing")
	case len(*name) > maxPathBytes || !utf8.ValidString(*name) || strings.ContainsFunc(*name, unicode.IsControl):
		return fmt.Errorf("%.80q: a path is at most %d bytes of UTF-8, with no control characters", *name, maxPathBytes)
	case !filepath.IsLocal(cleaned):
		return fmt.Errorf("%q leads out of the shared folder: give a path relative to it", *name)
	case cleaned == "." || strings.HasSuffix(*name, "/"):
		return fmt.Errorf("%q is a folder: name a file", *name)
	default:
		*name = cleaned
		return nil
	}
}

// likeDstPath matches a heading that, if ignored, would have files written where the user did not mean them.
var likeDstPath = regexp.MustCompile(`^(dst|dest|target|new)|^to$|path|(file|dir|folder)(name)?$`)

// ReadManifest reads a table of src,dst,path and, optionally, dst_path.
func ReadManifest(input io.Reader) ([]File, error) {
	var manifest Manifest
	columns := []table.Column{
		{Name: "path", Aliases: []string{"src path", "source path", "file"}},
		{Name: "dst_path", Aliases: []string{"dest path", "destination path", "target path"}, Optional: true, Lookalike: likeDstPath},
	}
	err := readRows(input, MaxFiles, columns, func(rows *table.Reader, src, dst string) {
		if err := manifest.Add(File{Src: src, Dst: dst, Path: table.Unescape(rows.Text(2)), DstPath: table.Unescape(rows.Text(3))}); err != nil {
			rows.Failf("%w", err)
		}
	})
	if err == nil && len(manifest.Files) == 0 {
		err = errors.New("the manifest has no files")
	}
	return manifest.Files, err
}
