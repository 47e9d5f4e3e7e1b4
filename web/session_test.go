package web_test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/cluster"
	"github.com/huddle-sched/huddle/web/webtest"
)

func TestSessions(t *testing.T) {
	t.Parallel()
	s := startSite(t, cluster.Cluster{})

	t.Run("the form says why a token is refused, and keeps the view that was asked for", func(t *testing.T) {
		p := open(s.chromium, t, s.Server.URL+"/#/transfers")
		for _, wrong := range []struct{ token, cause string }{
			{"pass✓word", "not a Huddle token"},
			{s.Server.AdminToken + "X", "does not know the token"},
			{s.Server.JoinToken, "has the role join"},
		} {
			p.fill(named("token"), wrong.token+kb.Enter)
			p.await("form", wrong.cause)
		}
		p.fill(named("token"), s.Server.AdminToken+kb.Enter)
		p.await("h1", "Transfers")
		p.press("Sign out")
		p.await(cardNamed("Sign in"), "admin.token")
	})

	t.Run("a link signs in, and no script can find the token afterwards", func(t *testing.T) {
		p := open(s.chromium, t, s.Server.URL+"/#token="+s.Server.AdminToken)
		p.await("#account", "Live admin")
		p.expect(`location.href + document.cookie + Object.values({...sessionStorage, ...localStorage}).join("")`, s.Server.URL+"/")
		p.do(chromedp.Reload())
		p.await("h1", "Overview")
	})

	t.Run("each empty view says what to do", func(t *testing.T) {
		p := s.open(t, "overview")
		for _, view := range []struct{ route, advice string }{
			{"overview", "huddle run"}, {"network", "huddle probe"}, {"jobs", "--run-as"}, {"nodes", "huddle probe"}, {"transfers", "huddle transfer"},
			{"place", "huddle probe"}, {"simulations", "Start one above"}, {"network/%E2", "no node or switch"}, {"jobs/absent", "cannot be shown"},
		} {
			p.visit(view.route).await(".empty", view.advice)
		}
	})

	t.Run("the reference has routes and their types", func(t *testing.T) {
		p := s.open(t, "api")
		p.await(".card", "GET /v1/nodes", "ranks_per_node integer", "role: read")
		p.press("Flow")
		p.await(cardNamed("Flow"), "messages integer 1 when left out")
	})

	t.Run("a theme outlasts the page", func(t *testing.T) {
		p := s.open(t, "overview")
		const background = "getComputedStyle(document.body).backgroundColor"
		p.choose("#account select", "dark")
		p.do(chromedp.Reload())
		p.awaitScript(background, "rgb(13, 17, 23)")
		p.choose("#account select", "light")
		p.awaitScript(background, "rgb(245, 246, 249)")
	})

	t.Run("a reader is offered no change, and is signed out when its token is revoked", func(t *testing.T) {
		_, err := s.Client.Declare(t.Context(), webtest.Tree(8))
		check(t, err)
		p := s.openAs(t, s.token(t, "wall", client.Read), "overview")
		for _, view := range []struct{ route, title string }{{"network/n1", "n1"}, {"jobs", "Jobs"}, {"simulations", "Simulations"}} {
			p.visit(view.route).await("h1", view.title)
			p.expect(shownBy("main :is(button, .button)"), "")
		}
		check(t, s.Client.RevokeToken(t.Context(), "wall"))
		p.await("h2", "Sign in")
	})
}
