// Package sandbox runs a hub and its members as local processes, and injects faults on request.
package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"slipway.dev/slipway/sandbox/internal/dirlock"
	"slipway.dev/slipway/sandbox/internal/process"
)

// State is what `up` decided. It is written once, before any process starts, and tools may read it.
type State struct {
	KubeBin       string        `json:"kubeBin"`
	Slipway       string        `json:"slipway,omitempty"`
	Pull          bool          `json:"pull"`
	Audit         bool          `json:"audit"`
	Nodes         int           `json:"nodes"`
	PodStart      time.Duration `json:"podStartNanoseconds"`
	HPAPeriod     time.Duration `json:"hpaPeriodNanoseconds"`
	GCPercent     int           `json:"gcPercent"`
	SilentAfter   time.Duration `json:"silentAfterNanoseconds"`
	LeaseDuration time.Duration `json:"leaseDurationNanoseconds"`
	EgressAddr    string        `json:"egressAddr"`
	Hub           Cluster       `json:"hub"`
	Controller    Endpoints     `json:"controller"`
	Members       []Member      `json:"members"`
}

// Cluster is one control plane. Like all addresses in State, its own are host:port.
type Cluster struct {
	// Name is its kubeconfig context, and the process name of its API server.
	Name     string `json:"name"`
	Addr     string `json:"addr"`
	EtcdAddr string `json:"etcdAddr"`
	// OwnNodes says that the user brings kubelets, so that none is simulated and even a hub runs workloads.
	OwnNodes bool `json:"ownNodes,omitempty"`
	// APIOnly says that no controller manager, scheduler or node runs.
	APIOnly bool `json:"apiOnly,omitempty"`
}

// Member is a workload cluster, with the link between it and the hub.
type Member struct {
	Cluster
	Number int `json:"number"`
	// Joined says whether `up` joins it to the hub.
	Joined bool `json:"joined"`
	// LinkToMember is where the hub reaches this member's API server, in push mode.
	LinkToMember string `json:"linkToMember"`
	// LinkToHub is where this member's agent reaches the hub's API server, in pull mode.
	LinkToHub string `json:"linkToHub"`
	// LinkControl is where the link is told to lag or hang.
	LinkControl string `json:"linkControl"`
	// MetricsAPIAddr is where its API server finds metrics.k8s.io, once a load is set.
	MetricsAPIAddr string    `json:"metricsAPIAddr"`
	Agent          Endpoints `json:"agent"`
}

// Endpoints are where a Slipway process serves its health, its metrics and its profiles.
type Endpoints struct {
	HealthAddr  string `json:"healthAddr"`
	MetricsAddr string `json:"metricsAddr"`
	ProfileAddr string `json:"profileAddr"`
}

// Process names, beside those that Cluster and Member derive.
const (
	hubName        = "hub"
	controllerName = "controller"
	egressName     = "egress"
	hubEtcdName    = "etcd-hub"
	memberEtcdName = "etcd-members"
)

func (c Cluster) isHub() bool             { return c.Name == hubName }
func (c Cluster) controllersName() string { return c.Name + "-controllers" }
func (c Cluster) schedulerName() string   { return c.Name + "-scheduler" }
func (c Cluster) nodesName() string       { return c.Name + "-nodes" }
func (m Member) metricsName() string      { return m.Name + "-metrics" }
func (m Member) linkName() string         { return fmt.Sprintf("link-%d", m.Number) }
func (m Member) agentName() string        { return fmt.Sprintf("agent-%d", m.Number) }

// companionNames lists the processes that serve a cluster through its API server.
func (c Cluster) companionNames() []string {
	if c.APIOnly {
		return nil
	}
	if c.OwnNodes {
		return []string{c.controllersName(), c.schedulerName()}
	}
	if c.isHub() {
		return []string{c.controllersName()}
	}
	return []string{c.controllersName(), c.schedulerName(), c.nodesName()}
}

func (s State) clusters() []Cluster {
	clusters := []Cluster{s.Hub}
	for _, member := range s.Members {
		clusters = append(clusters, member.Cluster)
	}
	return clusters
}

// processNames lists all that can ever run in the sandbox. Other pid files in its directory are not its business.
func (s State) processNames() []string {
	names := []string{controllerName}
	for _, member := range s.Members {
		names = append(names, member.agentName(), member.linkName(), member.metricsName())
	}
	for _, cluster := range s.clusters() {
		names = append(append(names, cluster.companionNames()...), cluster.Name)
	}
	return append(names, hubEtcdName, memberEtcdName, egressName)
}

// Sandbox is a handle on the sandbox in one directory.
type Sandbox struct {
	State
	paths       paths
	credentials credentials
	self        string // the slipway-sandbox executable, which also runs as etcd, the nodes, the links and the proxy
	processes   process.Table
}

// With runs act on the sandbox that is up in dir, holding the directory's lock in the given mode.
func With(ctx context.Context, dir string, mode dirlock.Mode, act func(*Sandbox) error) error {
	notUp := fmt.Errorf("no sandbox is up in %s: start one with `slipway-sandbox up --dir %s`", dir, dir)
	s, release, err := open(ctx, dir, mode)
	if errors.Is(err, fs.ErrNotExist) {
		return notUp
	} else if err != nil {
		return err
	}
	defer release()
	if !s.processes.Running(egressName) {
		return notUp
	}
	return act(s)
}

func open(ctx context.Context, dir string, mode dirlock.Mode) (*Sandbox, func(), error) {
	s, err := at(dir)
	if err != nil {
		return nil, nil, err
	}
	release, err := dirlock.Acquire(ctx, s.paths.dir, mode)
	if err != nil {
		return nil, nil, err
	}
	if err := s.load(); err != nil {
		release()
		return nil, nil, err
	}
	return s, release, nil
}

func at(dir string) (*Sandbox, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	paths := paths{dir: dir}
	return &Sandbox{paths: paths, credentials: credentials{paths}, self: self, processes: process.Table{Dir: dir}}, nil
}

func (s *Sandbox) load() error {
	text, err := os.ReadFile(s.paths.state())
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, &s.State); err != nil || !s.Hub.isHub() {
		return errors.Join(fmt.Errorf("%s was not written by slipway-sandbox", s.paths.state()), err)
	}
	return nil
}

func (s *Sandbox) save() error {
	text, err := json.MarshalIndent(s.State, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(s.paths.state(), append(text, '\n'), 0o644)
}
