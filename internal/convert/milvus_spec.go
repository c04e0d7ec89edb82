package convert

import corev1 "k8s.io/api/core/v1"

// milvusSpec is the spec of a milvus.io/v1beta1 Milvus. Milvus itself defines what is in its two config files.
type milvusSpec struct {
	Mode         string             `json:"mode"`
	Components   milvusComponents   `json:"components"`
	Dependencies milvusDependencies `json:"dependencies"`
	Config       map[string]any     `json:"config"`
	HookConfig   map[string]any     `json:"hookConfig"`
}

type milvusComponents struct {
	milvusPods `json:",inline"`

	Version             string            `json:"version"`
	StreamingMode       *bool             `json:"streamingMode"`
	RunAsNonRoot        bool              `json:"runAsNonRoot"`
	TargetPortType      string            `json:"targetPortType"`
	ImageUpdateMode     string            `json:"imageUpdateMode"`
	EnableRollingUpdate *bool             `json:"enableRollingUpdate"`
	RollingMode         int               `json:"rollingMode"`
	EnableManualMode    bool              `json:"enableManualMode"`
	DummyImage          string            `json:"dummyImage"`
	ToolImage           string            `json:"toolImage"`
	UpdateToolImage     bool              `json:"updateToolImage"`
	UpdateConfigMapOnly *bool             `json:"updateConfigMapOnly"`
	ActiveConfigMap     string            `json:"activeConfigMap"`
	DisableMetric       bool              `json:"disableMetric"`
	MetricInterval      string            `json:"metricInterval"`
	MetricLabels        map[string]string `json:"metricLabels"`

	Standalone    *milvusFront     `json:"standalone"`
	Proxy         *milvusProxy     `json:"proxy"`
	MixCoord      *milvusComponent `json:"mixCoord"`
	RootCoord     *milvusComponent `json:"rootCoord"`
	DataCoord     *milvusComponent `json:"dataCoord"`
	IndexCoord    *milvusComponent `json:"indexCoord"`
	QueryCoord    *milvusComponent `json:"queryCoord"`
	IndexNode     *milvusComponent `json:"indexNode"`
	DataNode      *milvusNode      `json:"dataNode"`
	QueryNode     *milvusNode      `json:"queryNode"`
	StreamingNode *milvusNode      `json:"streamingNode"`
	CDC           *milvusComponent `json:"cdc"`
}

// milvusPods are the settings that can be given for all components, and for each.
type milvusPods struct {
	Paused                    bool                              `json:"paused"`
	PodLabels                 map[string]string                 `json:"podLabels"`
	PodAnnotations            map[string]string                 `json:"podAnnotations"`
	Image                     string                            `json:"image"`
	ImagePullPolicy           corev1.PullPolicy                 `json:"imagePullPolicy"`
	ImagePullSecrets          []corev1.LocalObjectReference     `json:"imagePullSecrets"`
	Commands                  []string                          `json:"commands"`
	RunWithSubProcess         *bool                             `json:"runWithSubProcess"`
	Env                       []corev1.EnvVar                   `json:"env"`
	SchedulerName             string                            `json:"schedulerName"`
	NodeSelector              map[string]string                 `json:"nodeSelector"`
	Affinity                  *corev1.Affinity                  `json:"affinity"`
	Tolerations               []corev1.Toleration               `json:"tolerations"`
	TopologySpreadConstraints []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints"`
	Resources                 *milvusResources                  `json:"resources"`
	Volumes                   []corev1.Volume                   `json:"volumes"`
	VolumeMounts              []corev1.VolumeMount              `json:"volumeMounts"`
	ServiceAccountName        string                            `json:"serviceAccountName"`
	PriorityClassName         string                            `json:"priorityClassName"`
	HostNetwork               bool                              `json:"hostNetwork"`
	DNSPolicy                 corev1.DNSPolicy                  `json:"dnsPolicy"`
	Probes                    *milvusProbes                     `json:"probes"`
	SecurityContext           *corev1.SecurityContext           `json:"securityContext"`
}

type milvusResources struct {
	Requests corev1.ResourceList `json:"requests"`
	Limits   corev1.ResourceList `json:"limits"`
}

type milvusProbes struct {
	Startup   *corev1.Probe `json:"startupProbe"`
	Liveness  *corev1.Probe `json:"livenessProbe"`
	Readiness *corev1.Probe `json:"readinessProbe"`
}

type milvusComponent struct {
	milvusPods `json:",inline"`

	// Replicas is -1 if an autoscaler owns the count.
	Replicas       *int32             `json:"replicas"`
	Sidecars       []corev1.Container `json:"sidecars"`
	InitContainers []corev1.Container `json:"initContainers"`
}

// milvusNode is a component that can be divided into groups.
type milvusNode struct {
	milvusComponent `json:",inline"`

	Groups []milvusGroup `json:"groups"`
}

// milvusGroup is one Deployment of a component. An empty list or map clears the component's.
type milvusGroup struct {
	Name                      string                            `json:"name"`
	Replicas                  *int32                            `json:"replicas"`
	Labels                    map[string]string                 `json:"labels"`
	Annotations               map[string]string                 `json:"annotations"`
	ExtraEnv                  []corev1.EnvVar                   `json:"extraEnv"`
	NodeSelector              map[string]string                 `json:"nodeSelector"`
	Affinity                  *corev1.Affinity                  `json:"affinity"`
	Tolerations               []corev1.Toleration               `json:"tolerations"`
	TopologySpreadConstraints []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints"`
}

// milvusFront is a component that takes clients' requests.
type milvusFront struct {
	milvusComponent `json:",inline"`

	ServiceType        corev1.ServiceType `json:"serviceType"`
	Port               int32              `json:"port"`
	RestfulPort        int32              `json:"serviceRestfulPort"`
	ServiceLabels      map[string]string  `json:"serviceLabels"`
	ServiceAnnotations map[string]string  `json:"serviceAnnotations"`
	Ingress            *milvusIngress     `json:"ingress"`
}

type milvusProxy struct {
	milvusFront `json:",inline"`

	Groups []milvusGroup `json:"groups"`
}

type milvusIngress struct {
	Labels        map[string]string   `json:"labels"`
	Annotations   map[string]string   `json:"annotations"`
	ClassName     *string             `json:"ingressClassName"`
	Hosts         []string            `json:"hosts"`
	TLSSecretRefs map[string][]string `json:"tlsSecretRefs"`
}

type milvusDependencies struct {
	Etcd struct {
		milvusDependency `json:",inline"`
		Endpoints        []string `json:"endpoints"`
	} `json:"etcd"`
	Storage struct {
		milvusDependency `json:",inline"`
		Type             string         `json:"type"`
		Endpoint         string         `json:"endpoint"`
		SecretRef        string         `json:"secretRef"`
		SSL              map[string]any `json:"ssl"`
	} `json:"storage"`
	TEI struct {
		Enabled   bool         `json:"enabled"`
		InCluster *milvusChart `json:"inCluster"`
	} `json:"tei"`

	MsgStreamType string `json:"msgStreamType"`
	Pulsar        struct {
		milvusDependency `json:",inline"`
		Endpoint         string `json:"endpoint"`
	} `json:"pulsar"`
	Kafka struct {
		milvusDependency `json:",inline"`
		BrokerList       []string `json:"brokerList"`
		SecretRef        string   `json:"secretRef"`
	} `json:"kafka"`
	Woodpecker struct {
		milvusQueue `json:",inline"`
		External    bool `json:"external"`
		Pools       []struct {
			Name  string   `json:"name"`
			Seeds []string `json:"seeds"`
		} `json:"quorumBufferPools"`
	} `json:"woodpecker"`
	RocksMQ         milvusQueue    `json:"rocksmq"`
	NatsMQ          milvusQueue    `json:"natsmq"`
	CustomMsgStream map[string]any `json:"customMsgStream"`
}

// milvusDependency is a server that the operator installs, unless it is external.
type milvusDependency struct {
	External  bool         `json:"external"`
	InCluster *milvusChart `json:"inCluster"`
}

type milvusChart struct {
	Values         map[string]any `json:"values"`
	ChartVersion   string         `json:"chartVersion"`
	DeletionPolicy string         `json:"deletionPolicy"`
	PVCDeletion    bool           `json:"pvcDeletion"`
}

// milvusQueue is a message queue that runs inside Milvus.
type milvusQueue struct {
	Persistence struct {
		Enabled     bool `json:"enabled"`
		PVCDeletion bool `json:"pvcDeletion"`
		Claim       struct {
			ExistingClaim string                           `json:"existingClaim"`
			Labels        map[string]string                `json:"labels"`
			Annotations   map[string]string                `json:"annotations"`
			Spec          corev1.PersistentVolumeClaimSpec `json:"spec"`
		} `json:"persistentVolumeClaim"`
	} `json:"persistence"`
}
