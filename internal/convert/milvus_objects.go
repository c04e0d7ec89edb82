package convert

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// objects returns what the operator makes beside the Deployments and their config, under the names that it gives them.
func (m *milvus) objects(servers milvusServers) []runtime.Object {
	return slices.Concat([]runtime.Object{m.service()}, m.ingress(), m.claim(servers.queue), m.podMonitor())
}

// front returns the entry that describes the Service, and its path.
func (m *milvus) front() (milvusFront, string) {
	if m.clustered() {
		return ptr.Deref(m.spec.Components.Proxy, milvusProxy{}).milvusFront, "spec.components.proxy"
	}
	return ptr.Deref(m.spec.Components.Standalone, milvusFront{}), "spec.components.standalone"
}

// clientPorts has the port for gRPC first.
func (m *milvus) clientPorts() []corev1.ContainerPort {
	front, _ := m.front()
	ports := []corev1.ContainerPort{{Name: "milvus", ContainerPort: cmp.Or(front.Port, 19530)}}
	if front.RestfulPort != 0 {
		ports = append(ports, corev1.ContainerPort{Name: "restful", ContainerPort: front.RestfulPort})
	}
	return ports
}

func (m *milvus) service() *corev1.Service {
	front, path := m.front()
	m.choose(path+".serviceType", (*string)(&front.ServiceType), "ClusterIP", "NodePort", "LoadBalancer")
	service := &corev1.Service{
		TypeMeta: coreType("Service"),
		ObjectMeta: metav1.ObjectMeta{
			Name: m.serviceName(), Labels: overlaid(m.labels(), front.ServiceLabels), Annotations: front.ServiceAnnotations,
		},
		Spec: corev1.ServiceSpec{
			Type: front.ServiceType, Selector: overlaid(m.podSelector(), map[string]string{milvusServiceLabel: "true"}),
		},
	}
	ports := append(m.clientPorts(), corev1.ContainerPort{Name: "metrics", ContainerPort: milvusMetricsPort})
	for i, sidecar := range front.Sidecars {
		for k, port := range sidecar.Ports {
			if port.Name == "" {
				m.refuse(index(index(path+".sidecars", i)+".ports", k), "needs a name, since the Service exposes it")
			}
			ports = append(ports, port)
		}
	}
	for _, port := range ports {
		target := intstr.FromString(port.Name)
		if m.spec.Components.TargetPortType == "integer" {
			target = intstr.FromInt32(port.ContainerPort)
		}
		service.Spec.Ports = append(service.Spec.Ports,
			corev1.ServicePort{Name: port.Name, Protocol: port.Protocol, Port: port.ContainerPort, TargetPort: target})
	}
	return service
}

func (m *milvus) ingress() []runtime.Object {
	front, path := m.front()
	own := front.Ingress
	if own == nil {
		return nil
	}
	if len(own.Hosts) == 0 {
		m.refuse(path+".ingress.hosts", "is missing, and an Ingress needs a rule")
	}
	ingress := &networkingv1.Ingress{
		TypeMeta:   metav1.TypeMeta{APIVersion: "networking.k8s.io/v1", Kind: "Ingress"},
		ObjectMeta: metav1.ObjectMeta{Name: m.serviceName(), Labels: own.Labels, Annotations: own.Annotations},
		Spec:       networkingv1.IngressSpec{IngressClassName: own.ClassName},
	}
	for _, secret := range slices.Sorted(maps.Keys(own.TLSSecretRefs)) {
		ingress.Spec.TLS = append(ingress.Spec.TLS,
			networkingv1.IngressTLS{SecretName: secret, Hosts: own.TLSSecretRefs[secret]})
	}
	everything := &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{{
		Path: "/", PathType: new(networkingv1.PathTypePrefix),
		Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{
			Name: m.serviceName(), Port: networkingv1.ServiceBackendPort{Number: m.clientPorts()[0].ContainerPort},
		}},
	}}}
	for _, host := range own.Hosts {
		ingress.Spec.Rules = append(ingress.Spec.Rules,
			networkingv1.IngressRule{Host: host, IngressRuleValue: networkingv1.IngressRuleValue{HTTP: everything}})
	}
	return []runtime.Object{ingress}
}

func (m *milvus) claimName() string { return m.GetName() + "-data" }

func (m *milvus) dataVolume(queue milvusQueue) corev1.VolumeSource {
	if !queue.Persistence.Enabled {
		return corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
	}
	return corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{
		ClaimName: cmp.Or(queue.Persistence.Claim.ExistingClaim, m.claimName()),
	}}
}

// claim is a manifest, not a component's `persistence`: under another name it would start without the instance's data.
func (m *milvus) claim(queue *milvusQueue) []runtime.Object {
	if queue == nil {
		return nil
	}
	path, p := milvusDependenciesPath+m.spec.Dependencies.MsgStreamType+".persistence", queue.Persistence
	if !p.Enabled {
		if isSet(p) {
			m.lose(path, "is not enabled")
		}
		return nil
	}
	if p.PVCDeletion {
		m.lose(path+".pvcDeletion", "the claim outlives the Release: delete it yourself")
	}
	if p.Claim.ExistingClaim != "" {
		if isSet(p.Claim.Spec) || len(p.Claim.Labels)+len(p.Claim.Annotations) > 0 {
			m.lose(path+".persistentVolumeClaim", "an existingClaim is used as it is")
		}
		return nil
	}
	spec := *p.Claim.Spec.DeepCopy()
	spec.AccessModes = unlessEmpty(spec.AccessModes, []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce})
	if spec.Resources.Requests.Storage().IsZero() {
		spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("5Gi")}
	}
	return []runtime.Object{&corev1.PersistentVolumeClaim{
		TypeMeta:   coreType("PersistentVolumeClaim"),
		ObjectMeta: metav1.ObjectMeta{Name: m.claimName(), Labels: p.Claim.Labels, Annotations: p.Claim.Annotations},
		Spec:       spec,
	}}
}

// podMonitor is made only on request. The operator passes over a cluster that lacks the kind, and a Release cannot.
func (m *milvus) podMonitor() []runtime.Object {
	c := m.spec.Components
	switch asked := c.MetricInterval != "" || len(c.MetricLabels) > 0; {
	case c.DisableMetric:
		return nil
	case !asked:
		m.c.advise("there is no PodMonitor, which not every member can take: to get one, set spec.components.metricInterval")
		return nil
	}
	m.c.advise("the Release has a PodMonitor, so its member needs the Prometheus operator's CRDs")
	endpoint := map[string]any{
		"port": "metrics", "path": "/metrics", "honorLabels": true, "interval": cmp.Or(c.MetricInterval, "30s"),
	}
	var relabelings []any
	for _, label := range slices.Sorted(maps.Keys(c.MetricLabels)) {
		relabelings = append(relabelings,
			map[string]any{"action": "replace", "targetLabel": label, "replacement": c.MetricLabels[label]})
	}
	if len(relabelings) > 0 {
		endpoint["metricRelabelings"] = relabelings
	}
	return []runtime.Object{&unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "monitoring.coreos.com/v1", "kind": "PodMonitor",
		"metadata": map[string]any{"name": m.GetName(), "labels": m.labels()},
		"spec": map[string]any{
			"selector":            map[string]any{"matchLabels": m.podSelector()},
			"podMetricsEndpoints": []any{endpoint},
			"podTargetLabels": []any{
				"app.kubernetes.io/instance", "app.kubernetes.io/name", "app.kubernetes.io/component",
				"milvus.io/deployment-group",
			},
		},
	}}}
}
