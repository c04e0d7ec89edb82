package render

// Format is the newest revision format. It names both a Revision's stored form and the rules that it is made by.
const Format = 4

// rules holds all that differs between formats. What a released format makes and renders never changes.
type rules struct {
	// payloadFormat is the format of the payloads that members get.
	payloadFormat int
	// formatInID keeps the same content from having one ID under two sets of rules.
	formatInID bool
	// hooks reads Helm's and Argo CD's hook annotations. Without it, a hook is an object like any other.
	hooks bool
	// sharing accepts the annotations keep, create-only and ignore.
	sharing bool
	// liveConfig has pods read a placeholder under its own name, and counts a volume driver's Secret as read.
	liveConfig bool
	// noSurge heeds the strategy of a Deployment that has no room for more pods.
	noSurge bool
	// scaleToZero passes an HPA's minReplicas of 0 on to the member.
	scaleToZero bool
	// scaledObjects takes KEDA's ScaledObject for its workload's autoscaler. Without it, that is an object like any other.
	scaledObjects bool
	// betaHPAs converts the HPAs of API versions that Kubernetes has removed.
	betaHPAs bool
	// routeLimits refuses steps that would take a route past Gateway API's limits.
	routeLimits bool
	// sources accepts images, substitution and charts' renderings, and keeps what a promotion needs.
	sources bool
}

func (r *Revision) rules() rules { return rulesOf(r.Format) }

func rulesOf(format int) rules {
	if format == 1 {
		return rules{payloadFormat: 1}
	}
	return rules{
		payloadFormat: 2, formatInID: true,
		hooks: true, sharing: true, liveConfig: true, noSurge: true, scaleToZero: true, routeLimits: true,
		scaledObjects: format >= 3, betaHPAs: format >= 3, sources: format >= 4,
	}
}
