package source

import (
	"cmp"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
)

// IsGathered reports whether an entry is fetched or rendered ahead of a planning pass, as all but Secrets and ConfigMaps are.
func IsGathered(from v1alpha1.ManifestSource) bool {
	return from.Chart != nil || from.Git != nil || from.OCI != nil || from.Release != nil || from.Objects != nil
}

// Settings returns how an entry is reached, and how it is rendered if it is a chart. Both are nil for other kinds.
func Settings(from v1alpha1.ManifestSource) (*v1alpha1.Connection, *v1alpha1.ChartSettings) {
	switch {
	case from.Chart != nil:
		return &from.Chart.Connection, &from.Chart.ChartSettings
	case from.Git != nil:
		return &from.Git.Connection, &from.Git.ChartSettings
	case from.OCI != nil:
		return &from.OCI.Connection, &from.OCI.ChartSettings
	}
	return nil, nil
}

// Identify returns an entry as a status lists it, without a version.
func Identify(from v1alpha1.ManifestSource) v1alpha1.ObservedSource {
	switch {
	case from.Chart != nil && from.Chart.Repository != "":
		return v1alpha1.ObservedSource{Kind: v1alpha1.SourceChart, Name: strings.TrimSuffix(from.Chart.Repository, "/") + "/" + from.Chart.Name}
	case from.Chart != nil:
		return v1alpha1.ObservedSource{Kind: v1alpha1.SourceChart}
	case from.Git != nil:
		return v1alpha1.ObservedSource{Kind: v1alpha1.SourceGit, Name: from.Git.URL}
	case from.OCI != nil:
		return v1alpha1.ObservedSource{Kind: v1alpha1.SourceOCI, Name: from.OCI.URL}
	case from.Release != nil:
		return v1alpha1.ObservedSource{Kind: v1alpha1.SourceRelease, Name: from.Release.Name}
	case from.Objects != nil:
		return v1alpha1.ObservedSource{Kind: v1alpha1.SourceObjects}
	}
	kind, name := Ref(from)
	return v1alpha1.ObservedSource{Kind: kind, Name: name}
}

// IdentifyValues is Identify for values.
func IdentifyValues(from v1alpha1.ValuesSource) v1alpha1.ObservedSource {
	return Identify(v1alpha1.ManifestSource{Secret: from.Secret, ConfigMap: from.ConfigMap})
}

// Describe names a source in a message.
func Describe(s v1alpha1.ObservedSource) string {
	return strings.Join(strings.Fields(s.Kind+" "+s.Name+" "+versionOf(s)), " ")
}

// versionOf gives a chart's version, or else the start of a source's revision, as in "at 1.4.2". It may be empty.
func versionOf(s v1alpha1.ObservedSource) string {
	const shown = 12
	revision := strings.TrimPrefix(s.Revision, "sha256:")
	version := revision[:min(len(revision), shown)]
	if s.Kind == v1alpha1.SourceChart {
		version = cmp.Or(s.Version, version)
	}
	if version == "" {
		return ""
	}
	return "at " + version
}

// ValuesOf returns the Secrets and ConfigMaps of values in a Release's spec. They are the spec's own, to be read or changed.
func ValuesOf(r *v1alpha1.Release) (sources []*v1alpha1.ValuesSource) {
	add := func(list []v1alpha1.ValuesSource) {
		for i := range list {
			sources = append(sources, &list[i])
		}
	}
	for _, from := range r.Spec.Manifests.From {
		if _, settings := Settings(from); settings != nil {
			add(settings.ValuesFrom)
		}
	}
	for _, override := range r.Spec.Overrides {
		add(override.ValuesFrom)
	}
	return sources
}

// Inputs returns the Secrets and ConfigMaps that a Release's charts are made from, without their versions.
func Inputs(r *v1alpha1.Release) (inputs []v1alpha1.ObservedSource) {
	for _, from := range r.Spec.Manifests.From {
		for i := 0; from.Chart != nil && i < len(from.Chart.Packed); i++ {
			inputs = append(inputs, v1alpha1.ObservedSource{Kind: v1alpha1.SourceSecret, Name: from.Chart.Packed[i].Name})
		}
	}
	for _, values := range ValuesOf(r) {
		inputs = append(inputs, IdentifyValues(*values))
	}
	return inputs
}

// CredentialsOf returns the names of the Secrets that a Release's sources are reached with.
func CredentialsOf(r *v1alpha1.Release) (names []string) {
	for _, from := range r.Spec.Manifests.From {
		if connection, _ := Settings(from); connection != nil && connection.Secret != nil {
			names = append(names, connection.Secret.Name)
		}
	}
	return names
}
