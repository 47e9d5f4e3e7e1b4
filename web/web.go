// Package web embeds the dashboard.
package web

import (
	"embed"
	"net/http"
)

// AssetsPath is where the page's scripts and styles are served.
const AssetsPath = "/static/"

//go:embed index.html report.html static
var files embed.FS

// Handler serves the page at / and its files under AssetsPath. They hold no secret, so it asks for no token.
func Handler() http.Handler {
	server := http.FileServerFS(files)
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'; object-src 'none'; require-trusted-types-for 'script'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		server.ServeHTTP(w, request)
	})
}
