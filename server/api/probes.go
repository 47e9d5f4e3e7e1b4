package api

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/protocol"
	"github.com/huddle-sched/huddle/server/authority"
)

const maxEnrolmentBytes = 4096

// enrol trades the join token for a certificate. It stores nothing: a node exists once it connects.
func (r *routes) enrol(w http.ResponseWriter, request *http.Request) {
	if _, valid := r.admit(w, request, client.Join); valid == nil {
		r.Log.Warn("refused to enrol a probe: its join token is wrong", "from", request.RemoteAddr)
		return
	}
	var enrolment protocol.Enrolment
	err := json.NewDecoder(http.MaxBytesReader(w, request.Body, maxEnrolmentBytes)).Decode(&enrolment)
	if err != nil || len(enrolment.PublicKey) != ed25519.PublicKeySize {
		writeProblem(w, client.NewProblem(http.StatusBadRequest, "public_key: must be an Ed25519 key"))
		return
	}
	certificate, err := r.Authority.CertifyNode(enrolment.PublicKey, time.Now())
	if err != nil {
		writeProblem(w, client.NewProblem(http.StatusInternalServerError, "signing the certificate: %v", err))
		return
	}
	_ = json.NewEncoder(w).Encode(protocol.Certificate{DER: certificate})
}

// nodeOf answers the request itself unless it comes with a node's certificate.
func (r *routes) nodeOf(w http.ResponseWriter, request *http.Request) (authority.Node, bool) {
	node, err := r.Authority.Recognise(request.TLS, time.Now())
	if err != nil {
		writeProblem(w, client.NewProblem(http.StatusUnauthorized, "%v", err))
	}
	return node, err == nil
}

// connect renews a certificate that is due, and hangs up when it falls due so that the probe comes back for one.
func (r *routes) connect(w http.ResponseWriter, request *http.Request) {
	node, known := r.nodeOf(w, request)
	if !known {
		return
	}
	welcome, untilDue := r.Welcome(), time.Until(node.RenewAt)
	if untilDue <= 0 {
		welcome.Certificate, _ = r.Authority.CertifyNode(node.Key, time.Now()) // The old one has months left.
		untilDue = authority.RenewAfter
	}
	ctx, cancel := context.WithTimeout(request.Context(), untilDue)
	defer cancel()
	if socket, err := websocket.Accept(w, request, nil); err == nil {
		r.State.Serve(ctx, protocol.NewConn(socket), node.Key, welcome)
	}
}
