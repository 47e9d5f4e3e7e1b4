//go:build linux

package lab

import (
	"io"
	"net"
)

// Tunnel returns a loopback address whose TCP connections go on, while the lab lasts, from inside a host to an address.
func (l *Lab) Tunnel(host, address string) (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	closeLab := l.close
	l.close = func() error {
		listener.Close()
		return closeLab()
	}
	go func() {
		for outside, err := listener.Accept(); err == nil; outside, err = listener.Accept() {
			go l.carry(outside, host, address)
		}
	}()
	return listener.Addr().String(), nil
}

func (l *Lab) carry(outside net.Conn, host, address string) {
	defer outside.Close()
	inside, err := l.dial(host, address)
	if err != nil {
		return
	}
	go func() {
		defer inside.Close()
		_, _ = io.Copy(inside, outside)
	}()
	_, _ = io.Copy(outside, inside)
}
