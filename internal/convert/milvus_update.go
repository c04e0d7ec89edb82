package convert

import (
	"cmp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/payload"
)

// milvusPatience is how long the operator waits for a pod to stop, and for an update to make progress.
const milvusPatience = 30 * 24 * time.Hour

// setUpdates carries over the order and the pace of updates.
func (m *milvus) setUpdates(spec *v1alpha1.ReleaseSpec) {
	c, pace := m.spec.Components, m.pace()
	spec.Budget = v1alpha1.Budget{MaxUnavailable: pace.MaxUnavailable, MaxSurge: pace.MaxSurge}
	// The operator never rolls back, and an older Milvus may not read what a newer one has written.
	spec.Rollout.OnFailure = v1alpha1.FailurePause
	spec.Rollout.Deadline = &metav1.Duration{Duration: milvusPatience}
	switch {
	case !m.rolling || c.ImageUpdateMode == "all" || c.ImageUpdateMode == "force":
		spec.Rollout.Order = v1alpha1.OrderNone
	case c.ImageUpdateMode == "rollingDowngrade":
		spec.Rollout.Order = v1alpha1.OrderReverse
	default:
		spec.Rollout.Order = v1alpha1.OrderForward
	}

	if spec.Rollout.Order != v1alpha1.OrderNone && len(spec.Components) > 1 {
		m.c.advise("every change follows the components' order, where the operator orders only a new image")
	}
	if m.clustered() {
		m.c.advise("query nodes are replaced one by one, where the operator first starts all new ones " +
			"if their resource limits change: for that, give them rollout.canary: Extra and one step of 100%%")
	}
	if m.clustered() && m.modern && spec.Rollout.Order == v1alpha1.OrderForward {
		m.c.advise("if this replaces Milvus 2.5, change the order for that one update: streamingnode, mixcoord, querynode")
	}
	if c.ImageUpdateMode == "force" {
		m.lose("spec.components.imageUpdateMode", "all pods are replaced at once, but those that are slow to stop "+
			"are not killed: lower terminationGracePeriodSeconds")
	}
	if c.EnableManualMode {
		m.lose("spec.components.enableManualMode", "counts are left to you, with scaling: External, "+
			"but each component has one Deployment, which keeps its pods available in an update")
	}
	if c.RollingMode == 3 {
		m.lose("spec.components.rollingMode", "a component has a second Deployment only during an update")
	}
	if c.DummyImage != "" {
		m.lose("spec.components.dummyImage", "there is no idle second Deployment")
	}
}

// abrupt reports whether the operator replaces all pods of a component at once.
func (m *milvus) abrupt() bool {
	return m.spec.Components.ImageUpdateMode == "force" || m.spec.Components.EnableManualMode
}

func (m *milvus) pace() *appsv1.RollingUpdateDeployment {
	if m.abrupt() {
		all := intstr.FromString("100%")
		return &appsv1.RollingUpdateDeployment{MaxUnavailable: &all, MaxSurge: &all}
	}
	return &appsv1.RollingUpdateDeployment{MaxUnavailable: new(intstr.FromInt32(0)), MaxSurge: new(intstr.FromInt32(1))}
}

// strategy stops a role's old pod first, if it has a coordinator that cannot wait as a standby.
func (m *milvus) strategy(role milvusRole, config milvusConfig) *appsv1.DeploymentStrategy {
	var hosted []string
	switch {
	case role.field == "mixCoord" || role.field == "standalone":
		hosted = milvusCoordinators()
	case strings.HasSuffix(role.field, "Coord"):
		hosted = []string{role.field}
	}
	if !m.abrupt() && slices.ContainsFunc(hosted, func(c string) bool { return !config.hasStandby(c) }) {
		return &appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
	}
	return &appsv1.DeploymentStrategy{Type: appsv1.RollingUpdateDeploymentStrategyType, RollingUpdate: m.pace()}
}

// setCount gives a component its replicas, or leaves them to an autoscaler.
func (m *milvus) setCount(c *v1alpha1.Component, w milvusWorkload, deployment string) {
	scaler := func(name string) *unstructured.Unstructured {
		return m.find(func(o *unstructured.Unstructured) bool {
			target := payload.ScaleTarget(o)
			return target.Kind == payload.Deployment && target.Name == name
		})
	}
	field, replicas := w.path()+".replicas", ptr.Deref(cmp.Or(w.group.Replicas, w.role.Replicas), 1)
	if paired := cmp.Or(scaler(deployment+"-0"), scaler(deployment+"-1")); paired != nil {
		m.refuse(field, "%s %s scales one of the operator's two Deployments: keep one autoscaler, and point it at %s",
			paired.GetKind(), paired.GetName(), deployment)
	}
	switch own := scaler(deployment); {
	case replicas < -1:
		m.refuse(field, "must be a count, or -1 to leave it to an autoscaler")
	case own != nil && replicas >= 0:
		m.lose(field, "%s %s owns the count", own.GetKind(), own.GetName())
	case own != nil:
	case replicas == -1:
		c.Scaling = v1alpha1.ScalingExternal
		m.c.advise("the Deployment %s starts with one replica, and leaves its count to an autoscaler", deployment)
	default:
		c.Replicas = &replicas
	}
	if m.spec.Components.EnableManualMode {
		c.Scaling = v1alpha1.ScalingExternal
	}
}
