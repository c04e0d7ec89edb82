package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/control"
	"slipway.dev/slipway/internal/source/chart"
)

// chartFlags name a chart and its values, as Helm's do.
type chartFlags struct {
	reference, repository, version, releaseName, secret string
	plainHTTP                                           bool
	values, set                                         []string
}

func (f *chartFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.reference, "chart", "",
		"a Helm `CHART`: a folder, an archive, oci://HOST/PATH/NAME, or https://REPOSITORY/NAME")
	flags.StringVar(&f.repository, "repo", "", "the `URL` of the repository, if --chart is only a name")
	flags.StringVar(&f.version, "version", "", "the chart's version, or a range that the hub follows (default: the highest, once)")
	flags.StringArrayVar(&f.values, "values", nil, "a `FILE` of the chart's values, stored in a Secret; may be repeated")
	flags.StringArrayVar(&f.set, "set", nil, "a value as `KEY=VALUE`, stored in a Secret; may be repeated")
	flags.StringVar(&f.releaseName, "release-name", "", "the name that the chart knows its release by (default: the Release's)")
	flags.StringVar(&f.secret, "source-secret", "", "the `SECRET` on the hub with the repository's credentials or CA")
	flags.BoolVar(&f.plainHTTP, "plain-http", false, "reach the chart's registry without TLS")
}

func (f *chartFlags) isRemote() bool {
	return f.repository != "" || strings.Contains(f.reference, "://")
}

func (f *chartFlags) check(cmd *cobra.Command) error {
	forRemote := []string{"repo", "version", "source-secret", "plain-http"}
	for _, name := range append([]string{"chart", "values", "set", "release-name"}, forRemote...) {
		switch flag := cmd.Flags().Lookup(name); {
		case !flag.Changed:
		case flag.Value.String() == "":
			return fmt.Errorf("--%s is empty", name)
		case f.reference == "":
			return fmt.Errorf("--%s goes with --chart", name)
		case !f.isRemote() && slices.Contains(forRemote, name) && name != "source-secret":
			return fmt.Errorf("--%s is for a chart in a repository, and %s is a path", name, f.reference)
		}
	}
	return nil
}

// read returns nil without --chart.
func (f *chartFlags) read() (c *control.Chart, err error) {
	if f.reference == "" {
		return nil, nil
	}
	c = &control.Chart{}
	c.Source.ReleaseName, c.Source.PlainHTTP, c.Source.Version = f.releaseName, f.plainHTTP, f.version
	if f.secret != "" {
		c.Source.Secret = &v1alpha1.LocalReference{Name: f.secret}
	}
	if f.isRemote() {
		err = f.locate(&c.Source)
	} else if c.Archive, err = chart.ReadLocal(f.reference); errors.Is(err, os.ErrNotExist) {
		err = errors.New("there is no such folder or archive; name a repository by its URL, with --repo")
	}
	if err != nil && f.isRemote() {
		return nil, fmt.Errorf("--chart: %w", err)
	} else if err != nil {
		return nil, fmt.Errorf("--chart %s: %w", f.reference, err)
	}
	c.Values, err = f.readValues()
	return c, err
}

func (f *chartFlags) locate(source *v1alpha1.ChartSource) error {
	source.Repository, source.Name = f.repository, f.reference
	if f.repository == "" {
		source.Repository, source.Name = path.Split(strings.TrimSuffix(f.reference, "/"))
	}
	source.Repository = strings.TrimSuffix(source.Repository, "/")
	name, tag, tagged := strings.Cut(source.Name, ":")
	switch {
	case strings.Contains(source.Repository, "@"):
		return errors.New("a URL holds no login; put it in a Secret, and name that with --source-secret")
	case !strings.Contains(source.Repository, "://") || strings.Contains(source.Name, "/") || strings.HasSuffix(name, ".tgz"):
		return errors.New("want the URL of a repository and a chart's name, with --version for the version")
	case tagged && f.version != "":
		return errors.New("it has a version, and so has --version")
	case tagged:
		source.Name, source.Version = name, tag
	}
	return nil
}

// readValues returns the data of one Secret for each file, and of one for all of --set.
func (f *chartFlags) readValues() (all []map[string][]byte, err error) {
	for _, file := range f.values {
		data, err := os.ReadFile(file)
		if err == nil && len(data) > corev1.MaxSecretSize {
			err = fmt.Errorf("%s is larger than a Secret can hold, which is %d KiB", file, corev1.MaxSecretSize>>10)
		}
		if err == nil {
			err = chart.Values{From: file, YAML: data}.Check()
		}
		if err != nil {
			return nil, fmt.Errorf("--values: %w", err)
		}
		all = append(all, map[string][]byte{chart.ValuesKey: data})
	}
	if len(f.set) == 0 {
		return all, nil
	}
	if err := (chart.Values{From: "the command line", Set: f.set}).Check(); err != nil {
		return nil, err
	}
	data, err := json.Marshal(f.set)
	return append(all, map[string][]byte{chart.SetKey: data}), err
}
