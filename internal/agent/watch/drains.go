package watch

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	policyclient "k8s.io/client-go/kubernetes/typed/policy/v1"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"

	"slipway.dev/slipway/internal/agent/guard"
	"slipway.dev/slipway/internal/agent/mark"
)

// cordonedIndex is both the name of an index of nodes and its only value.
const cordonedIndex = "cordoned"

// Nodes knows which of a member's nodes are cordoned. It keeps nothing else of them.
type Nodes struct {
	watch *onDemand
	cache *Cache
}

// Budgets knows all PodDisruptionBudgets of some namespaces, whoever's they are.
type Budgets struct{ watch *onDemand }

// prepareDrains starts no watch yet.
func (c *Cache) prepareDrains(ctx context.Context) error {
	config := rest.CopyConfig(c.options.Config)
	config.ContentType = runtime.ContentTypeProtobuf
	core, err := coreclient.NewForConfig(config)
	if err != nil {
		return err
	}
	policy, err := policyclient.NewForConfig(config)
	if err != nil {
		return err
	}
	c.Nodes = &Nodes{cache: c}
	c.Nodes.watch = &onDemand{
		lifetime: ctx, client: core.RESTClient(), resource: "nodes", example: &corev1.Node{}, trim: trimNode,
		indexers: toolscache.Indexers{cordonedIndex: indexCordoned},
		changed:  c.Nodes.changed, notify: c.options.Notify, running: map[string]*demanded{},
	}
	c.Budgets = &Budgets{}
	c.Budgets.watch = &onDemand{
		lifetime: ctx, client: policy.RESTClient(), resource: "poddisruptionbudgets",
		example: &policyv1.PodDisruptionBudget{}, trim: c.trimBudget,
		changed: c.Budgets.changed, notify: c.options.Notify, running: map[string]*demanded{},
	}
	return nil
}

// Cordoned returns the names of the cordoned nodes. From then on the Work is notified when that changes for a node with
// one of its pods or, if it has pods that the cache cannot see, for any node.
func (n *Nodes) Cordoned(ctx context.Context, work string, hidesPods bool) (sets.Set[string], error) {
	nodes, err := n.watch.use(ctx, metav1.NamespaceAll, work, hidesPods)
	if err != nil {
		return nil, err
	}
	names, err := nodes.IndexKeys(cordonedIndex, cordonedIndex)
	return sets.New(names...), err
}

// Release says that a Work no longer needs them.
func (n *Nodes) Release(work string) { n.watch.release(work) }

// isCordoned is false while nodes are not watched.
func (n *Nodes) isCordoned(name string) bool {
	w := n.watch.current(metav1.NamespaceAll)
	if w == nil {
		return false
	}
	node, _, _ := w.informer.GetStore().GetByKey(name)
	return cordonedName(node) != ""
}

func (n *Nodes) changed(users map[string]bool, old, current any) {
	was, is := cordonedName(old), cordonedName(current)
	if was == is {
		return
	}
	onNode := func(pod corev1.Pod) bool { return pod.Spec.NodeName == max(was, is) }
	for work, everyChange := range users {
		var pods corev1.PodList
		if everyChange || n.cache.List(n.watch.lifetime, work, &pods) != nil || slices.ContainsFunc(pods.Items, onNode) {
			n.watch.notify(work)
		}
	}
}

// cordonedName returns the name of a trimmed node if that is cordoned, and else "".
func cordonedName(obj any) string {
	if node, ok := obj.(*corev1.Node); ok && node.Spec.Unschedulable {
		return node.Name
	}
	return ""
}

func indexCordoned(obj any) ([]string, error) {
	if cordonedName(obj) == "" {
		return nil, nil
	}
	return []string{cordonedIndex}, nil
}

func trimNode(obj any) (any, error) {
	node, ok := obj.(*corev1.Node)
	if !ok {
		return obj, nil
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: node.Name, ResourceVersion: node.ResourceVersion},
		Spec:       corev1.NodeSpec{Unschedulable: guard.IsCordoned(node)},
	}, nil
}

// In returns a namespace's budgets, with their selectors and what says whose they are. From then on the Work is
// notified when those change.
func (b *Budgets) In(ctx context.Context, namespace, work string) ([]*policyv1.PodDisruptionBudget, error) {
	store, err := b.watch.use(ctx, namespace, work, true)
	if err != nil {
		return nil, err
	}
	var budgets []*policyv1.PodDisruptionBudget
	for _, key := range slices.Sorted(slices.Values(store.ListKeys())) {
		obj, _, _ := store.GetByKey(key)
		if budget, ok := obj.(*policyv1.PodDisruptionBudget); ok {
			budgets = append(budgets, budget)
		}
	}
	return budgets, nil
}

// Release says that a Work no longer needs them.
func (b *Budgets) Release(work string) { b.watch.release(work) }

func (b *Budgets) changed(users map[string]bool, old, current any) {
	was, _ := old.(*policyv1.PodDisruptionBudget)
	is, _ := current.(*policyv1.PodDisruptionBudget)
	if was != nil && is != nil && was.UID == is.UID && was.Generation == is.Generation &&
		mark.HolderOf(was) == mark.HolderOf(is) {
		return
	}
	for work := range users {
		b.watch.notify(work)
	}
}

func (c *Cache) trimBudget(obj any) (any, error) {
	budget, ok := obj.(*policyv1.PodDisruptionBudget)
	if !ok {
		return obj, nil
	}
	owner := mark.Owner(c.options.Fleet)
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: budget.Namespace, Name: budget.Name, UID: budget.UID,
			ResourceVersion: budget.ResourceVersion, Generation: budget.Generation,
			Labels: budget.Labels, Annotations: map[string]string{owner: budget.Annotations[owner]},
		},
		Spec: policyv1.PodDisruptionBudgetSpec{Selector: budget.Spec.Selector},
	}, nil
}
