package adapters

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"

	"github.com/ebbtide-io/ebbtide/api/v1alpha1"
	"github.com/ebbtide-io/ebbtide/internal/config/allowedhosts"
	"github.com/ebbtide-io/ebbtide/queue"
)

// ErrWithheld is the error of a queue that would send a Secret under Sources.Withhold.
var ErrWithheld = errors.New("it needs a Secret, which is not sent where the controller is not known to send it")

var errUnchecked = errors.New("this source uses a Secret without checking the hosts that it allows, which is a bug in ebbtide")

// Secrets returns the value of a Secret's key, and where it may be sent.
type Secrets func(v1alpha1.SecretKey) (string, allowedhosts.Secret, error)

// recipients are those of a queue's servers that get a value.
type recipients int

const (
	allServers recipients = iota
	// brokers hold the jobs, and sentinels say which broker is the master.
	brokers
	sentinels
)

// keyring reads the Secrets of one source. It remembers each one that it hands
// out, and its checks hold the source to the hosts that all of them allow.
type keyring struct {
	secrets  Secrets
	withhold bool
	// tlsName is tls.serverName. A proxy may route by it, so it counts as a host too.
	tlsName string

	mu    sync.Mutex
	given []givenSecret
	// refusal is the error of the last check that failed.
	refusal error
}

type givenSecret struct {
	allowedhosts.Secret
	to      recipients
	checked bool
}

// or returns the Secret's value if one is named, and the literal if not.
func (k *keyring) or(literal string, from *v1alpha1.SecretKey) (string, error) {
	if from == nil {
		return literal, nil
	}
	return k.valueFor(allServers, from)
}

// valueFor returns a value that only some servers get. It is empty if no Secret is named.
func (k *keyring) valueFor(to recipients, from *v1alpha1.SecretKey) (string, error) {
	if from == nil {
		return "", nil
	}
	value, secret, err := k.secrets(*from)
	if err == nil {
		k.given = append(k.given, givenSecret{Secret: secret, to: to})
	}
	return value, err
}

// hostsOf returns the check for one kind of server.
func (k *keyring) hostsOf(servers recipients) queue.HostCheck {
	return func(addresses ...string) error {
		k.mu.Lock()
		defer k.mu.Unlock()
		var sent []allowedhosts.Secret
		for i, given := range k.given {
			if given.to == allServers || given.to == servers {
				sent, k.given[i].checked = append(sent, given.Secret), true
			}
		}
		err := allowedhosts.Check(sent, k.withTLSName(addresses))
		if err == nil && k.withhold && len(k.given) > 0 {
			err = ErrWithheld
		}
		if err != nil {
			k.refusal = err
		}
		return err
	}
}

func (k *keyring) withTLSName(addresses []string) []string {
	all := slices.Clone(addresses)
	for _, address := range addresses {
		if _, port, err := net.SplitHostPort(address); err == nil && k.tlsName != "" {
			all = append(all, net.JoinHostPort(k.tlsName, port))
		}
	}
	return all
}

// outcome returns the error of a read. A refusal takes the place of the source's
// own error, which has been reduced to text and shortened. A source that left a
// Secret unchecked never succeeds, so a new one cannot work until it checks.
func (k *keyring) outcome(err error) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	refusal := k.refusal
	k.refusal = nil
	switch {
	case refusal != nil:
		return refusal
	case err == nil && slices.ContainsFunc(k.given, func(given givenSecret) bool { return !given.checked }):
		return errUnchecked
	}
	return err
}

// checkedSource is a source whose reads answer to its keyring.
type checkedSource struct {
	queue.Source
	keys *keyring
}

func (s checkedSource) Read(ctx context.Context) (queue.Reading, error) {
	return s.ReadSince(ctx, "")
}

func (s checkedSource) ReadSince(ctx context.Context, checkpoint string) (queue.Reading, error) {
	reading, err := queue.ReadSince(ctx, s.Source, checkpoint)
	if err := s.keys.outcome(err); err != nil {
		return queue.Reading{}, err
	}
	return reading, nil
}

func (s checkedSource) Unchanged(ctx context.Context) bool { return queue.Unchanged(ctx, s.Source) }
