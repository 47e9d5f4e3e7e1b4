//go:build linux

package shim

import (
	"encoding/json"
	"net"
	"os"
	"sync"
	"time"

	"github.com/huddle-sched/huddle/internal/protocol"
)

// probes talks to one probe after another, and never keeps the shim waiting for one.
type probes struct {
	listener net.Listener
	wishes   chan Wish
	// lost receives when a probe's connection ends. The next is accepted once what it received is closed.
	lost chan chan struct{}
	more Nudge

	mu     sync.Mutex
	latest News
}

// meetProbe returns the job that the first probe hands over.
func meetProbe(socket *os.File) (p *probes, job Job, err error) {
	p = &probes{wishes: make(chan Wish), lost: make(chan chan struct{}), more: NewNudge()}
	defer socket.Close()
	if p.listener, err = net.FileListener(socket); err != nil {
		return nil, job, err
	}
	conn, err := p.listener.Accept()
	if err != nil {
		return nil, job, err
	}
	decoder := json.NewDecoder(conn)
	if err := decoder.Decode(&job); err != nil {
		return nil, job, err
	}
	go func() {
		for p.serve(conn, decoder); ; {
			if conn, err := p.listener.Accept(); err == nil {
				p.serve(conn, json.NewDecoder(conn))
			} else {
				time.Sleep(retryPause)
			}
		}
	}()
	return p, job, nil
}

func (p *probes) serve(conn net.Conn, decoder *json.Decoder) {
	gone := make(chan struct{})
	var writer sync.WaitGroup
	writer.Go(func() { p.tell(conn, gone) })
	for {
		var wish Wish
		if decoder.Decode(&wish) != nil {
			break
		}
		p.wishes <- wish
	}
	conn.Close()
	close(gone)
	writer.Wait()
	thawed := make(chan struct{})
	p.lost <- thawed
	<-thawed
}

// tell sends the status whenever it has changed, and otherwise word of more output.
func (p *probes) tell(conn net.Conn, gone <-chan struct{}) {
	var sent *protocol.Status
	for encoder := json.NewEncoder(conn); ; {
		p.mu.Lock()
		news := p.latest
		p.mu.Unlock()
		if news.Status == sent {
			news = News{}
		} else {
			sent = news.Status
		}
		if encoder.Encode(news) != nil {
			return
		}
		select {
		case <-p.more:
		case <-gone:
			return
		}
	}
}

func (p *probes) publish(status protocol.Status, stopping bool) {
	p.mu.Lock()
	p.latest = News{Status: &status, Stopping: stopping, Process: os.Getpid()}
	p.mu.Unlock()
	p.more.Send()
}
