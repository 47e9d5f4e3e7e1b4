//go:build linux

package e2e

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/lab"
	"github.com/huddle-sched/huddle/internal/postgres"
	"github.com/huddle-sched/huddle/internal/token"
)

// search has secrets, and texts that must not hold them. Both are by name.
type search struct {
	*testing.T
	*lab.Server
	secrets, texts map[string]string
}

func (s search) read(name ...string) string {
	text, err := os.ReadFile(s.Path(name...))
	must(s.T, err)
	return string(text)
}

func (s search) addToken(name, text string) string {
	parsed, err := token.Parse(text)
	must(s.T, err)
	s.secrets[name] = parsed.Secret
	return parsed.Encode()
}

func (s search) addKeys(database string) {
	conn, err := pgx.Connect(s.Context(), database)
	must(s.T, err)
	defer conn.Close(s.Context())
	var name string
	var key []byte
	rows, _ := conn.Query(s.Context(), "SELECT name, value FROM secrets")
	_, err = pgx.ForEachRow(rows, []any{&name, &key}, func() error {
		for block, rest := pem.Decode(key); block != nil; block, rest = pem.Decode(rest) {
			if strings.Contains(block.Type, "PRIVATE") {
				key = block.Bytes[:48] // one line of its PEM
			}
		}
		s.secrets["the key "+name] = string(key)
		return nil
	})
	must(s.T, err)
	for _, host := range s.Hosts {
		identity, err := lab.Decode[struct{ Seed []byte }](s.read("probe-"+host, "identity.json"), nil)
		must(s.T, err)
		s.secrets["the key of "+host] = string(identity.Seed)
	}
}

// shell keeps all that a script prints, whether or not it fails.
func (s search) shell(script string) string {
	text, _ := s.Shell("exec 2>&1\n" + script)
	s.texts[script] = text
	return text
}

// get returns the admin's answer, with its headers.
func get(t *testing.T, s *lab.Server, path string) (header http.Header, body string) {
	admin, err := os.ReadFile(s.Path("server", "admin.token"))
	must(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://127.0.0.1:7700"+path, nil)
	must(t, err)
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(admin)))
	response, err := s.HTTPClient(lab.Head, nil).Do(request)
	must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(t, err)
	return response.Header, string(text)
}

// addAnswers gets every route that ends, for each of the things.
func (s search) addAnswers(things ...string) {
	_, description := get(s.T, s.Server, "/openapi.json")
	var api struct {
		Paths map[string]struct{ Get json.RawMessage }
	}
	must(s.T, json.Unmarshal([]byte(description), &api))
	for route, methods := range api.Paths {
		for _, thing := range things {
			if path := regexp.MustCompile(`\{\w+\}`).ReplaceAllString(route, thing); methods.Get != nil && path != "/v1/events" && s.texts[path] == "" {
				header, body := get(s.T, s.Server, path)
				s.texts[path] = fmt.Sprint(header, body)
			}
		}
	}
}

// addCommandLines returns the lab's processes. The server's own line, and that of a probe before it starts, are as the test wrote them.
func (s search) addCommandLines() (folders []string) {
	for _, host := range append([]string{lab.Head}, s.Hosts...) {
		ids, err := s.Processes(host)
		must(s.T, err)
		for _, id := range ids {
			if words, _ := os.ReadFile("/proc/" + id + "/cmdline"); !strings.Contains(string(words), "huddle\x00server\x00") && !strings.Contains(string(words), "\x00HUDDLE_JOIN=") {
				s.texts["the command line of "+id], folders = string(words), append(folders, "/proc/"+id)
			}
		}
	}
	return folders
}

func (s search) check() {
	for name, secret := range s.secrets {
		raw := []byte(secret)
		for _, form := range []string{
			secret, hex.EncodeToString(raw), strings.Trim(fmt.Sprintf("%d", raw), "[]"),
			base64.RawStdEncoding.EncodeToString(raw), base64.RawURLEncoding.EncodeToString(raw),
		} {
			for place, text := range s.texts {
				if at := strings.Index(text, form); at >= 0 {
					s.Errorf("%s is in %.200s, after %q", name, place, text[max(0, at-100):at])
				}
			}
		}
	}
}

func TestNoSecretReachesALogAnAnswerOrAnotherJob(t *testing.T) {
	l, password, variable := up(t, oneRack(2)), rand.Text(), rand.Text()
	database, err := postgres.Start(t.Context(), postgres.Config{Dir: l.Path("database"), Throwaway: true, Log: slog.New(slog.DiscardHandler)})
	must(t, err)
	defer database.Stop()
	url := fmt.Sprintf("postgres://huddle:%s@/postgres?host=%s", password, l.Path("database"))
	server, err := l.StartServer("--database-url", url)
	must(t, err)
	defer server.Process.Stop(syscall.SIGTERM)
	s := search{t, server, map[string]string{"the password": password, "the job's variable": variable}, map[string]string{}}
	s.addToken("the admin token", s.read("server", "admin.token"))
	join := s.addToken("the join token", s.read("server", "join.token"))
	for _, host := range s.Hosts {
		must(t, s.StartProbe(host, "HUDDLE_JOIN="+join, "./huddle", "probe", "--run-as", "submitter", "--cpus", "2"))
	}
	_, err = s.Discovered(t.Context())
	must(t, err)
	s.addKeys(database.URL())
	tokenOf := func(user string) string {
		made, err := s.API.CreateToken(t.Context(), client.Caller{Name: user, Role: client.Submit, User: user})
		must(t, err)
		return s.addToken(user+"'s token", made.Token)
	}
	// Scripts take their secrets from a file, to keep them off their own command lines.
	must(t, os.WriteFile(s.Path("settings.sh"), fmt.Appendf(nil, "owner=%s other=%s variable=%s url='%s'", tokenOf("daemon"), tokenOf("nobody"), variable, url), 0o600))
	const asOwner = ". ./settings.sh; export HUDDLE_TOKEN=$owner API_KEY=$variable; "

	held := strings.TrimSpace(s.shell(asOwner + `./huddle run --detach --ranks 2 --ranks-per-node 1 -- sh -c 'echo ${#API_KEY}; sleep 600'`))
	awaitState(t, server, held, client.Running)
	for _, failing := range []string{
		"./huddle run -- /missing", "./huddle run --chdir /missing -- true", "./huddle run --mpi -- false", "./huddle run --time-limit 1ms -- sleep 60",
		"./huddle run --ranks 99 -- true", "./huddle run --env $variable -- true", "./huddle tokens", "HUDDLE_TOKEN=${owner}x ./huddle nodes",
		"HUDDLE_TOKEN=$url ./huddle nodes", "./huddle probe --data-dir stray --join $owner", "./huddle probe --data-dir stray --join-file $owner",
		"./huddle backup out --database-url $url/missing", `./huddle backup out --database-url "$url&port=x"`,
	} {
		if said := s.shell(asOwner + "timeout 60 env " + failing); said == "" {
			t.Errorf("%s says nothing", failing)
		}
	}
	s.Probes["n0"].Stop(syscall.SIGKILL)
	must(t, s.StartProbe("n0", "HUDDLE_JOIN="+join, "./huddle", "probe", "--run-as", "submitter", "--cpus", "2"))
	rotated, err := s.API.RotateToken(t.Context(), "join")
	must(t, err)
	s.addToken("the new join token", rotated.Token)

	// Another user's job prints all that it can read of the lab.
	processes := strings.Join(s.addCommandLines(), " ")
	seen := s.shell(`. ./settings.sh; HUDDLE_TOKEN=$other COPY=$other ./huddle run --ranks 2 --ranks-per-node 1 -- sh -c '
		env; for process in ` + processes + `; do cat $process/environ; done
		find . -type f ! -name huddle -exec cat {} +; true'`)
	if !strings.Contains(seen, "WORLD_SIZE=2") || !strings.Contains(seen, "Permission denied") || !strings.Contains(s.shell("./huddle logs "+held), fmt.Sprint(len(variable))) {
		t.Errorf("the jobs did not run as planned: %.2000s", seen)
	}
	s.shell("./huddle cancel " + held + "; ./huddle jobs; ./huddle audit; ./huddle events; ./huddle doctor")
	s.addAnswers(held, "2", "3", "4", "n0")
	must(t, filepath.WalkDir(s.Dir, func(path string, entry os.DirEntry, _ error) error {
		// A probe's folder has its own key, but nothing of a job's environment or the cluster's tokens.
		if name := entry.Name(); entry.Type().IsRegular() && (strings.HasSuffix(name, ".log") || strings.Contains(path, "/probe-") && name != "identity.json") {
			text, _ := os.ReadFile(path)
			s.texts[path] = string(text)
		}
		return nil
	}))
	s.check()
}
