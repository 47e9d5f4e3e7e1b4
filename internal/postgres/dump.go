package postgres

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

var errNotAURL = errors.New("--database-url must be a URL such as postgres://user:password@host/database")

// Database is the URL of any PostgreSQL, for the client programs that come with it.
type Database string

// Visit returns the URL of a private database that another process supervises. It holds until leave is called.
func Visit(dir string) (url string, leave func(), err error) {
	opened, err := os.Open(dir)
	if err != nil {
		return "", nil, err
	}
	return (&Server{dir: opened}).URL(), func() { opened.Close() }, nil
}

// Dump writes the whole database, as of one moment, as SQL that any role can run.
func (d Database) Dump(ctx context.Context, to io.Writer) error {
	return d.run(ctx, nil, to, "pg_dump", "--no-owner", "--no-privileges", "--no-tablespaces", "--encoding=UTF8")
}

// Run runs SQL as Dump writes it, up to its first error. The rows of a failing statement are not quoted, since they may be secret.
func (d Database) Run(ctx context.Context, script io.Reader) error {
	return d.run(ctx, script, nil, "psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse")
}

func (d Database) run(ctx context.Context, input io.Reader, output io.Writer, program string, arguments ...string) error {
	address, secrets, err := d.forChild()
	if err != nil {
		return err
	}
	path, err := d.find(ctx, program)
	if err != nil {
		return err
	}
	var complaints bytes.Buffer
	command := exec.CommandContext(ctx, path, append(arguments, "--no-password", "--dbname", address)...)
	command.Env = append(os.Environ(), secrets...)
	command.Stdin, command.Stdout, command.Stderr = input, output, &complaints
	if err := command.Run(); err != nil {
		return fmt.Errorf("%s: %w: %s", program, err, strings.TrimSpace(complaints.String()))
	}
	return nil
}

// forChild moves the password to the environment, since every user can read a command line.
func (d Database) forChild() (address string, secrets []string, err error) {
	parsed, err := url.Parse(string(d))
	if err != nil || parsed.Scheme == "" {
		return "", nil, errNotAURL
	}
	query := parsed.Query()
	if password, given := parsed.User.Password(); given || query.Has("password") {
		if query.Has("password") {
			password = query.Get("password")
		}
		secrets = []string{"PGPASSWORD=" + password}
	}
	if parsed.User != nil {
		parsed.User = url.User(parsed.User.Username())
	}
	// The settings of the server's pool mean nothing to these programs.
	maps.DeleteFunc(query, func(name string, _ []string) bool {
		return strings.HasSuffix(name, "password") || strings.HasPrefix(name, "pool_")
	})
	if descriptor, isPrivate := strings.CutPrefix(query.Get("host"), "/proc/self/"); isPrivate {
		query.Set("host", fmt.Sprintf("/proc/%d/%s", os.Getpid(), descriptor))
	}
	parsed.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	return parsed.String(), secrets, nil
}

// find returns the oldest program that is as new as the database: an older pg_dump refuses it, and a newer one writes what it cannot read.
func (d Database) find(ctx context.Context, program string) (string, error) {
	config, err := pgxpool.ParseConfig(string(d))
	if err != nil {
		return "", errNotAURL // The library's message may quote the password.
	}
	conn, err := pgconn.ConnectConfig(ctx, &config.ConnConfig.Config)
	if err != nil {
		return "", fmt.Errorf("reaching the database: %w", err)
	}
	defer conn.Close(ctx)
	needed, _ := strconv.Atoi(majorPattern.FindString(conn.ParameterStatus("server_version")))
	dirs, chosen := installed(program), 0
	for major := range dirs {
		if major >= needed && (chosen == 0 || major < chosen) {
			chosen = major
		}
	}
	if chosen == 0 {
		return "", fmt.Errorf("the database is PostgreSQL %d, and no %s that new is installed (on Debian, apt-get install postgresql-client-%[1]d)", needed, program)
	}
	return filepath.Join(dirs[chosen], program), nil
}
