package chart

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	helm "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"

	"slipway.dev/slipway/internal/object"
)

// Keys of a Secret or a ConfigMap of values.
const (
	ValuesKey = "values.yaml"
	// SetKey holds the arguments of --set, as a JSON list. In YAML, Helm would take their whole numbers for floats.
	SetKey = "set.json"
)

// shortestNumber keeps ports and counts readable: a number from a Secret is hidden only if it has so many digits.
const shortestNumber = 6

// Values is one layer of a chart's values.
type Values struct {
	// From says in messages where they come from.
	From   string   `json:"from"`
	YAML   []byte   `json:"yaml,omitempty"`
	Set    []string `json:"set,omitempty"`
	Secret bool     `json:"secret,omitempty"`
}

// mergeInto returns some values with these over them. Its error quotes none.
func (v Values) mergeInto(base map[string]any) (map[string]any, error) {
	// Helm finds the documents of a file only in UTF-8 with line feeds, and drops the others without a word.
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(v.YAML))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", v.From, err)
	}
	own, err := loader.LoadValues(strings.NewReader(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w, or no map", v.From, object.SyntaxError(err))
	}
	merged := loader.MergeMaps(base, own)
	for i, assignment := range v.Set {
		if strvals.ParseInto(assignment, merged) != nil {
			return nil, fmt.Errorf(`%s: --set number %d is not KEY=VALUE; write a comma in a value as \,`, v.From, i+1)
		}
	}
	return merged, nil
}

// Check returns an error if the values cannot be read.
func (v Values) Check() error {
	_, err := v.mergeInto(nil)
	return err
}

// merge also returns the values that came from Secrets, but for those that anyone can read in the chart.
func merge(layers []Values, c *helm.Chart) (merged map[string]any, hidden []string, err error) {
	secret := map[string]bool{}
	for _, layer := range layers {
		if merged, err = layer.mergeInto(merged); err != nil {
			return nil, nil, err
		}
		if own, _ := layer.mergeInto(nil); layer.Secret {
			eachLeaf(own, func(value string) { secret[value] = true })
		}
	}
	eachChart(c, func(c *helm.Chart) { eachLeaf(c.Values, func(value string) { delete(secret, value) }) })
	return merged, slices.Sorted(maps.Keys(secret)), nil
}

func eachChart(c *helm.Chart, visit func(*helm.Chart)) {
	visit(c)
	for _, dependency := range c.Dependencies() {
		eachChart(dependency, visit)
	}
}

func eachLeaf(value any, visit func(string)) {
	switch v := value.(type) {
	case map[string]any:
		for _, item := range v {
			eachLeaf(item, visit)
		}
	case []any:
		for _, item := range v {
			eachLeaf(item, visit)
		}
	case string:
		visit(v)
	case int64:
		eachLeaf(float64(v), visit)
		if text := strconv.FormatInt(v, 10); len(text) >= shortestNumber {
			visit(text)
		}
	case float64:
		if text := strconv.FormatFloat(v, 'f', -1, 64); len(strings.TrimPrefix(text, "-")) >= shortestNumber {
			visit(text)
			visit(fmt.Sprint(v))
		}
	}
}
