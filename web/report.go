package web

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"text/template"
)

const reportScript = "static/report.js"

var (
	reportTitles = map[string]string{"transfer": "Transfer plan", "simulation": "Simulation"}
	reportStyles = []string{"theme", "widgets", "plots"}
	// imported matches the file of a module's import statement.
	imported = regexp.MustCompile(`(?m)^(import .* from ")(.*)(";)$`)
)

// WriteReport writes one self-contained HTML file that draws data with the dashboard's own plots.
// kind is "transfer", for a plan, or "simulation", for results; data is the REST API's type for them.
func WriteReport(w io.Writer, kind string, data any) error {
	title, known := reportTitles[kind]
	if !known {
		return fmt.Errorf("there is no report of kind %q", kind)
	}
	// Marshal escapes < and >, so no text in the data can end its element.
	encoded, err := json.Marshal(map[string]any{"kind": kind, "data": data})
	if err != nil {
		return err
	}
	modules := map[string]string{}
	if err := addModule(modules, reportScript); err != nil {
		return err
	}
	imports, err := json.Marshal(map[string]any{"imports": modules})
	if err != nil {
		return err
	}
	styles := make([]string, len(reportStyles))
	for i, name := range reportStyles {
		text, err := fs.ReadFile(files, "static/style/"+name+".css")
		if err != nil {
			return err
		}
		styles[i] = dataURL("text/css", text)
	}
	page, err := template.ParseFS(files, "report.html")
	if err != nil {
		return err
	}
	hash := sha256.Sum256(imports)
	return page.Execute(w, map[string]any{
		"Title": title, "Styles": styles, "Script": modules[reportScript], "Data": string(encoded),
		"Imports": string(imports), "ImportsHash": base64.StdEncoding.EncodeToString(hash[:]),
	})
}

// addModule adds a module, and all that it imports, to an import map.
// A data URL has no neighbours, so each import is renamed to its key in the map.
func addModule(modules map[string]string, name string) error {
	if _, added := modules[name]; added {
		return nil
	}
	text, err := fs.ReadFile(files, name)
	modules[name] = dataURL("text/javascript", imported.ReplaceAllFunc(text, func(statement []byte) []byte {
		parts := imported.FindSubmatch(statement)
		other := path.Join(path.Dir(name), string(parts[2]))
		if err == nil {
			err = addModule(modules, other)
		}
		return fmt.Appendf(nil, "%s%s%s", parts[1], other, parts[3])
	}))
	return err
}

func dataURL(mediaType string, content []byte) string {
	return "data:" + mediaType + ";charset=utf-8;base64," + base64.StdEncoding.EncodeToString(content)
}
