package postgres

import (
	"slices"
	"testing"
)

func TestNoPasswordReachesACommandLine(t *testing.T) {
	for url, want := range map[string]string{
		"postgres://ada:p%40ss@db:5433/huddle?sslmode=require&pool_max_conns=9": "postgres://ada@db:5433/huddle?sslmode=require",
		"postgresql:///huddle?host=/run/my%20db&password=p@ss":                  "postgresql:///huddle?host=%2Frun%2Fmy%20db",
	} {
		if got, secrets, err := Database(url).forChild(); got != want || !slices.Equal(secrets, []string{"PGPASSWORD=p@ss"}) {
			t.Errorf("%s: %s, %v, %v", url, got, secrets, err)
		}
	}
	if got, _, err := Database("host=db password=p@ss").forChild(); err == nil {
		t.Errorf("keywords were passed on as %s", got)
	}
}
