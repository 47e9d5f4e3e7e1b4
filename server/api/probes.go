package api

import (
	"crypto/ed25519"
	"encoding/json"
	"net/http"

	"github.com/coder/websocket"

	"github.com/huddle-sched/huddle/client"
	"github.com/huddle-sched/huddle/internal/protocol"
)

const maxEnrolmentBytes = 4096

// enrol trades the join token for a certificate. It stores nothing: a node exists once it connects.
func (r *routes) enrol(w http.ResponseWriter, request *http.Request) {
	if !r.allows(w, request, Join) {
		r.Log.Warn("refused to enrol a probe: its join token is wrong", "from", request.RemoteAddr)
		return
	}
	var enrolment protocol.Enrolment
	err := json.NewDecoder(http.MaxBytesReader(w, request.Body, maxEnrolmentBytes)).Decode(&enrolment)
	if err != nil || len(enrolment.PublicKey) != ed25519.PublicKeySize {
		writeProblem(w, client.NewProblem(http.StatusBadRequest, "public_key: must be an Ed25519 key"))
		return
	}
	certificate, err := r.Authority.CertifyNode(enrolment.PublicKey)
	if err != nil {
		writeProblem(w, client.NewProblem(http.StatusInternalServerError, "signing the certificate: %v", err))
		return
	}
	_ = json.NewEncoder(w).Encode(protocol.Certificate{DER: certificate})
}

func (r *routes) connect(w http.ResponseWriter, request *http.Request) {
	var key ed25519.PublicKey
	if request.TLS != nil && len(request.TLS.VerifiedChains) > 0 {
		key, _ = request.TLS.VerifiedChains[0][0].PublicKey.(ed25519.PublicKey)
	}
	if key == nil {
		writeProblem(w, client.NewProblem(http.StatusUnauthorized, "this route needs a node's certificate"))
		return
	}
	if socket, err := websocket.Accept(w, request, nil); err == nil {
		r.State.Serve(request.Context(), protocol.NewConn(socket), key, r.Welcome)
	}
}
