package redisconn

import (
	"slices"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// clients keeps one connection to each of the servers that share a login.
type clients struct {
	login  login
	byAddr map[string]*redis.Client
}

func newClients(login login) *clients {
	return &clients{login: login, byAddr: map[string]*redis.Client{}}
}

func (c *clients) at(addr string) *redis.Client {
	if c.byAddr[addr] == nil {
		c.byAddr[addr] = redis.NewClient(&redis.Options{
			Addr: addr, Username: c.login.username, Password: c.login.password, DB: c.login.db, TLSConfig: c.login.tls,
			// The next poll is the retry, and one connection serves it.
			MaxRetries: -1, DialerRetries: 1, PoolSize: 1, PipelinePoolSize: -1,
			// Commands are short, and each queue has a connection of its own.
			ReadBufferSize: 16 << 10, WriteBufferSize: 4 << 10,
			ContextTimeoutEnabled:    true,
			DisableIdentity:          true,
			MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
		})
	}
	return c.byAddr[addr]
}

// keepOnly closes the connections to all other servers.
func (c *clients) keepOnly(addrs ...string) {
	for addr, client := range c.byAddr {
		if !slices.Contains(addrs, addr) {
			_ = client.Close() // Nothing more can be done about one that fails to close.
			delete(c.byAddr, addr)
		}
	}
}
