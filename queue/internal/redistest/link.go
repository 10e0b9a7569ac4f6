package redistest

import (
	"io"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ebbtide-io/ebbtide/test/sandbox/redisserver"
)

// Link is a way to a server that can be made slow.
type Link struct {
	Addr  string
	delay atomic.Int64
}

// LinkTo returns a link that lasts for the test.
func LinkTo(t testing.TB, server *redisserver.Server) *Link {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	l := &Link{Addr: listener.Addr().String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go l.relay(t, client, server.Addr)
		}
	}()
	return l
}

// Delay holds up each later request for so long.
func (l *Link) Delay(d time.Duration) { l.delay.Store(int64(d)) }

// relay leaves it to the client to report a failure.
func (l *Link) relay(t testing.TB, client net.Conn, addr string) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(t.Context(), "tcp", addr)
	if err != nil {
		return
	}
	defer server.Close()
	go func() { _, _ = io.Copy(client, server) }()
	_, _ = io.Copy(lateWriter{server, l}, client)
}

type lateWriter struct {
	to   io.Writer
	link *Link
}

func (w lateWriter) Write(data []byte) (int, error) {
	time.Sleep(time.Duration(w.link.delay.Load()))
	return w.to.Write(data)
}
