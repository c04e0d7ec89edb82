// Package apply is the only way in which an agent writes a Release's objects. Every write goes through one function,
// which checks the fence and takes the identity of the object's Domain. The package hands out no client that can
// write, so no caller can pass either by. It also keeps the record, and knows which fields are Slipway's.
package apply

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/access"
	"slipway.dev/slipway/internal/agent/mark"
	"slipway.dev/slipway/internal/agent/watch"
	"slipway.dev/slipway/internal/object"
)

// Member is a member's API server, as one fleet uses it.
type Member struct {
	fleet v1alpha1.Fleet
	// own has the agent's own rights, and config makes clients that have a Domain's.
	own    client.Client
	config *rest.Config

	mu      sync.Mutex
	domains map[string]client.Client
	// users holds the name by which the member knows each Domain, and for "" the agent.
	users map[string]string
}

// NewMember returns the member that a client, made from this config, talks to.
func NewMember(fleet v1alpha1.Fleet, own client.Client, config *rest.Config) *Member {
	return &Member{
		fleet: fleet, own: own, config: config, domains: map[string]client.Client{}, users: map[string]string{},
	}
}

// Fleet returns that fleet.
func (m *Member) Fleet() v1alpha1.Fleet { return m.fleet }

// Rights says as whom a Release's objects are read and written, so that the member itself enforces what the hub has
// checked. The zero value is the agent's own rights, which a Domain with `access: Cluster` has.
type Rights struct {
	// Parties are the Domains that each act in the namespace of their name.
	Parties []string
	// Confined, if set, is the Domain that acts in all other namespaces and on cluster-scoped objects.
	Confined string
}

func (r Rights) domainFor(namespace string) string {
	if slices.Contains(r.Parties, namespace) {
		return namespace
	}
	return r.Confined
}

// as returns a client that impersonates a Domain, or for "" the agent's own.
func (m *Member) as(domain string) (client.Client, error) {
	if domain == "" {
		return m.own, nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if known := m.domains[domain]; known != nil {
		return known, nil
	}
	config, account := rest.CopyConfig(m.config), access.Account(m.fleet, domain)
	config.Impersonate = rest.ImpersonationConfig{
		UserName: "system:serviceaccount:" + account.Namespace + ":" + account.Name,
	}
	c, err := client.New(config, client.Options{Mapper: m.Mapper()})
	if err != nil {
		return nil, err
	}
	m.domains[domain] = c
	return c, nil
}

// Mapper knows the kinds that the member serves.
func (m *Member) Mapper() meta.RESTMapper { return m.own.RESTMapper() }

// Reader reads the API server. It gets an object as that object's Domain, and lists with the agent's own rights.
func (m *Member) Reader(rights Rights) client.Reader { return reader{member: m, rights: rights} }

// ReaderAs gets and lists as a Domain, or for "" with the agent's own rights.
func (m *Member) ReaderAs(domain string) client.Reader {
	return reader{member: m, rights: Rights{Confined: domain}, lister: domain}
}

type reader struct {
	member *Member
	rights Rights
	// lister is the Domain that it lists as.
	lister string
}

func (r reader) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	c, err := r.member.as(r.rights.domainFor(key.Namespace))
	if err != nil {
		return err
	}
	return c.Get(ctx, key, obj, opts...)
}

func (r reader) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	c, err := r.member.as(r.lister)
	if err != nil {
		return err
	}
	return c.List(ctx, list, opts...)
}

// Release is what an agent remembers of its writes for one Release between passes. Losing it in a restart is safe.
type Release struct {
	Store   *Store
	Barrier *watch.Barrier

	member *Member
	holder mark.Holder
	clock  clock.PassiveClock
	// receipts holds the outcome of each object's writes.
	receipts map[object.ID]receipt
	// stripped is set once admission has taken a mark off a workload. From then on, each is rehearsed first.
	stripped bool
}

// Release starts the memory of the Release that has this Work name.
func (m *Member) Release(work string, barrier *watch.Barrier, clock clock.PassiveClock) *Release {
	return &Release{
		Store: &Store{client: m.own, clock: clock, namespace: m.fleet.Namespace(), work: work}, Barrier: barrier,
		member: m, holder: mark.HolderFor(m.fleet, work), clock: clock, receipts: map[object.ID]receipt{},
	}
}

// Holder returns the Release as its marks name it.
func (r *Release) Holder() mark.Holder { return r.holder }

// Writer returns a writer with these rights. It refuses every write until the Store has loaded the record.
func (r *Release) Writer(rights Rights) *Writer { return &Writer{release: r, rights: rights} }
