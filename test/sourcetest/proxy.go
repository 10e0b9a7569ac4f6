package sourcetest

import (
	"context"
	"io"
	"net"
	"regexp"
	"runtime/pprof"
	"slices"
	"sync"
	"testing"
	"time"
)

// Proxy passes TCP connections on loopback to a broker, or fails in its place.
// Each change of behaviour drops the connections that are open.
type Proxy struct {
	t            testing.TB
	addr, broker string

	mu       sync.Mutex
	listener net.Listener // Nil while it refuses.
	fault    Fault
	open     map[net.Conn]bool
	clients  map[string]bool
	answered time.Time
}

// NewProxy starts a proxy for the broker at a HOST:PORT, until the test ends.
func NewProxy(t testing.TB, broker string) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	reservePort(t, listener)
	p := &Proxy{t: t, addr: listener.Addr().String(), broker: broker, listener: listener, open: map[net.Conn]bool{}, clients: map[string]bool{}}
	go p.accept(listener)
	t.Cleanup(p.Refuse)
	return p
}

// reservePort keeps one connection to the listener, so that the system gives
// its port to nobody else while it is closed.
func reservePort(t testing.TB, listener net.Listener) {
	t.Helper()
	near, err := net.Dial("tcp", listener.Addr().String())
	must(t, err)
	t.Cleanup(func() { near.Close() })
	far, err := listener.Accept()
	must(t, err)
	t.Cleanup(func() { far.Close() })
}

// Addr is the proxy's HOST:PORT.
func (p *Proxy) Addr() string { return p.addr }

// Connections counts those that clients have open.
func (p *Proxy) Connections() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.open)
}

// Refuse stops listening.
func (p *Proxy) Refuse() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dropAll()
	if p.listener != nil {
		p.listener.Close()
		p.listener = nil
	}
}

// Heal passes connections to the broker again.
func (p *Proxy) Heal() { p.Inject(nil) }

// Slow passes connections to the broker, and holds up each request for so long.
func (p *Proxy) Slow(delay time.Duration) {
	p.Inject(func(client *net.TCPConn) { p.forward(client, delay) })
}

// Inject hands new connections to a fault.
func (p *Proxy) Inject(fault Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dropAll()
	p.fault = fault
	if p.listener != nil {
		return
	}
	listener, err := net.Listen("tcp", p.addr)
	if err != nil {
		p.t.Errorf("the proxy cannot listen again: %v", err)
		return
	}
	p.listener = listener
	go p.accept(listener)
}

func (p *Proxy) dropAll() {
	for conn := range p.open {
		conn.Close()
	}
	clear(p.open)
}

func (p *Proxy) accept(listener net.Listener) {
	// The proxy's goroutines must not pass for a source's.
	pprof.SetGoroutineLabels(context.Background())
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go p.serve(conn.(*net.TCPConn))
	}
}

func (p *Proxy) serve(client *net.TCPConn) {
	defer p.release(client)
	p.admit(client)(client)
}

// admit records a connection, and returns what is to become of it.
func (p *Proxy) admit(client net.Conn) func(*net.TCPConn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open[client], p.clients[client.RemoteAddr().String()] = true, true
	switch {
	case p.listener == nil:
		return Reset
	case p.fault != nil:
		return p.fault
	}
	return func(client *net.TCPConn) { p.forward(client, 0) }
}

func (p *Proxy) release(client net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	client.Close()
	delete(p.open, client)
}

// forward lasts until the client hangs up, so that a connection which it has
// forgotten stays in the count. Either copy ends in an error when a side closes.
func (p *Proxy) forward(client *net.TCPConn, delay time.Duration) {
	broker, err := net.Dial("tcp", p.broker)
	if err != nil {
		return
	}
	defer broker.Close()
	go func() {
		_, _ = io.Copy(answerWriter{p, client}, broker)
		_ = client.CloseWrite()
	}()
	_, _ = io.Copy(lateWriter{broker, delay}, client)
}

type lateWriter struct {
	broker io.Writer
	delay  time.Duration
}

func (w lateWriter) Write(data []byte) (int, error) {
	time.Sleep(w.delay)
	return w.broker.Write(data)
}

// answerWriter notes when the broker last said something.
type answerWriter struct {
	proxy  *Proxy
	client io.Writer
}

func (w answerWriter) Write(data []byte) (int, error) {
	w.proxy.mu.Lock()
	w.proxy.answered = time.Now()
	w.proxy.mu.Unlock()
	return w.client.Write(data)
}

func (p *Proxy) lastAnswer() time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.answered
}

var loopbackAddr = regexp.MustCompile(`127\.0\.0\.1:\d+`)

// namesClient reports whether a text holds the address from which a client connected.
func (p *Proxy) namesClient(text string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(loopbackAddr.FindAllString(text, -1), func(addr string) bool { return p.clients[addr] })
}
