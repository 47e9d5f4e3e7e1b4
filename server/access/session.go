package access

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"time"
)

// SessionTerm is how long a browser stays signed in.
const SessionTerm = 7 * 24 * time.Hour

const sessionBytes = sha256.Size + 8

// Session returns what a cookie holds in place of a token. It stores nothing, so every server knows it,
// and it ends with its term or with the token.
func (k *Keyring) Session(hash Hash, now time.Time) string {
	claim := binary.BigEndian.AppendUint64(hash[:], uint64(now.Add(SessionTerm).Unix()))
	return base64.RawURLEncoding.EncodeToString(append(claim, k.sign(claim)...))
}

// OpenSession returns the token that a session stands for.
func (k *Keyring) OpenSession(session string, now time.Time) (hash Hash, valid bool) {
	signed, err := base64.RawURLEncoding.DecodeString(session)
	if err != nil || len(signed) < sessionBytes || !hmac.Equal(signed[sessionBytes:], k.sign(signed[:sessionBytes])) {
		return hash, false
	}
	return Hash(signed), now.Unix() < int64(binary.BigEndian.Uint64(signed[sha256.Size:]))
}

func (k *Keyring) sign(claim []byte) []byte {
	mac := hmac.New(sha256.New, k.sessionKey)
	mac.Write(claim)
	return mac.Sum(nil)
}
