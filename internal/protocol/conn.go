package protocol

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

const (
	maxMessageBytes = 32 << 20
	keepAlive       = 10 * time.Second
)

// Conn carries JSON messages between a probe and a server.
// One goroutine must keep reading; any number may write.
type Conn struct {
	socket *websocket.Conn
	closed chan struct{}
	close  sync.Once
	silent atomic.Bool
}

// NewConn wraps a socket, and closes it when the other end stops answering.
func NewConn(socket *websocket.Conn) *Conn {
	socket.SetReadLimit(maxMessageBytes)
	c := &Conn{socket: socket, closed: make(chan struct{})}
	go c.Watch(keepAlive, keepAlive)
	return c
}

// Watch pings the other end until the connection closes, and closes it when an answer takes longer than patience.
func (c *Conn) Watch(every, patience time.Duration) {
	for {
		select {
		case <-c.closed:
			return
		case <-time.After(every):
		}
		if asked := time.Now(); !c.Answers(patience) {
			c.silent.Store(time.Since(asked) >= patience)
			c.Close()
		}
	}
}

// FellSilent reports whether the connection was closed because the other end did not answer.
func (c *Conn) FellSilent() bool { return c.silent.Load() }

// Answers reports whether the other end replies to a ping in time.
func (c *Conn) Answers(within time.Duration) bool {
	ctx, cancel := context.WithTimeout(context.Background(), within)
	defer cancel()
	return c.socket.Ping(ctx) == nil
}

// Read waits for the next message. If ctx ends first, the connection closes.
func (c *Conn) Read(ctx context.Context, message any) error {
	return wsjson.Read(ctx, c.socket, message)
}

// Write sends a message. It has its own deadline, since an expired one closes the connection.
func (c *Conn) Write(message any) error {
	ctx, cancel := context.WithTimeout(context.Background(), keepAlive)
	defer cancel()
	return wsjson.Write(ctx, c.socket, message)
}

// Greet sends a probe's first message, and returns the answer.
func (c *Conn) Greet(ctx context.Context, hello Hello) (welcome Welcome, err error) {
	if err = c.Write(hello); err == nil {
		err = c.Read(ctx, &welcome)
	}
	return welcome, err
}

// Leave tells the other end that this one is stopping on purpose.
func (c *Conn) Leave() { _ = c.socket.Close(websocket.StatusNormalClosure, "") }

// Left reports whether a Read failed because the other end called Leave.
func Left(err error) bool { return websocket.CloseStatus(err) == websocket.StatusNormalClosure }

// Close drops the connection.
func (c *Conn) Close() {
	c.close.Do(func() {
		close(c.closed)
		_ = c.socket.CloseNow()
	})
}
