// Package migrations embeds the SQL that builds the database, one numbered step at a time.
package migrations

import "embed"

// Files holds the steps. A step that has been released never changes.
//
//go:embed *.sql
var Files embed.FS
