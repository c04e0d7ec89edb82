// Package consent holds an agent to the terms of a partner, which are kept in the partner's own cluster. Nothing on the
// hub can change them.
package consent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/uplink"
	"slipway.dev/slipway/internal/agent/watch"
	"slipway.dev/slipway/internal/kube"
	"slipway.dev/slipway/internal/partner"
	"slipway.dev/slipway/internal/payload"
)

var errPolicyChanged = errors.New("the partner's policy has changed")

// Terms are a partner's policy and verdicts. A connection keeps to one policy, and ends when that changes.
type Terms struct {
	partner.Policy
	// member has the agent's own rights, and is used for the proposals in its namespace alone.
	member client.Client
	link   *uplink.Link
	// cache has the policy and the verdicts.
	cache cache.Cache

	mu sync.Mutex
	// shown remembers, by Work, which proposals have been stored for review.
	shown map[string]string
}

// Read returns nil in a cluster that is no partner of this fleet.
func Read(ctx context.Context, member client.Client, fleet v1alpha1.Fleet) (*Terms, error) {
	policy, err := partner.ReadPolicy(ctx, member, fleet)
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reaching the member: %w", err)
	}
	return &Terms{Policy: policy, member: member, shown: map[string]string{}}, nil
}

// Watch has to come before any other method. It calls changed whenever the partner gives a verdict, and fails the
// group when the policy changes.
func (t *Terms) Watch(
	ctx context.Context, group *errgroup.Group, config *rest.Config, link *uplink.Link, changed func() error,
) error {
	// An agent that could no longer hear of a rejection must not go on.
	health := watch.NewHealth()
	group.Go(func() error { return health.Await(ctx, "the partner's terms") })
	watched, err := cache.New(config, cache.Options{
		DefaultWatchErrorHandler: health.Failed,
		Mapper:                   t.member.RESTMapper(),
		DefaultNamespaces:        map[string]cache.Config{t.Fleet.TermsNamespace(): {}},
	})
	if err != nil {
		return err
	}
	t.cache, t.link = watched, link
	informer, err := watched.GetInformer(ctx, &corev1.ConfigMap{})
	if err != nil {
		return err
	}
	events := make(chan struct{}, 1)
	_, err = informer.AddEventHandler(kube.OnChange(func(client.Object) {
		select {
		case events <- struct{}{}:
		default:
		}
	}))
	if err != nil {
		return err
	}
	group.Go(func() error { return watched.Start(ctx) })
	wait, cancel := context.WithTimeout(ctx, watch.SyncTimeout)
	defer cancel()
	if !watched.WaitForCacheSync(wait) {
		return cmp.Or(ctx.Err(), errors.New("the partner's terms could not be listed in time"))
	}
	group.Go(func() error { return t.follow(ctx, events, changed) })
	return nil
}

func (t *Terms) follow(ctx context.Context, events <-chan struct{}, changed func() error) error {
	for {
		current, err := partner.ReadPolicy(ctx, t.cache, t.Fleet)
		if err != nil || !maps.Equal(current.Object().Data, t.Object().Data) {
			return errPolicyChanged
		}
		if err := changed(); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-events:
		}
	}
}

// objection returns why the partner does not take a payload, or nil if it does.
func (t *Terms) objection(ctx context.Context, name string, content *payload.Payload) (*v1alpha1.Problem, error) {
	if why := vet(content, t.Namespaces); why != "" {
		return &v1alpha1.Problem{Rejected: true, Message: why}, nil
	}
	if !t.RequireApproval {
		return nil, nil
	}
	switch verdict, err := partner.ReadVerdict(ctx, t.cache, t.Fleet, name); {
	case err != nil:
		return nil, err
	case verdict == nil:
		message := fmt.Sprintf("the owner has yet to run `slipway partner approve %s`", name)
		if t.Fleet != "" {
			// The name itself is the owner's to keep.
			message += ", with its --fleet"
		}
		return &v1alpha1.Problem{Message: message}, nil
	case !verdict.Approved:
		message := fmt.Sprintf("the content %s, by its owner's decision: %s", name, verdict.Reason)
		return &v1alpha1.Problem{Rejected: true, Message: message}, nil
	}
	return nil, nil
}
