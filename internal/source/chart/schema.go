package chart

import (
	"bytes"
	"errors"
	"fmt"
	"math/big"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/message"
	helm "helm.sh/helm/v4/pkg/chart/v2"

	"slipway.dev/slipway/internal/object"
)

// checkSchemas holds values to the schemas of a chart and its dependencies. Helm's own check would follow a schema's $ref
// to any URL, and to any file of the hub's.
func checkSchemas(c *helm.Chart, values map[string]any) error {
	var errs []error
	if c.Schema != nil {
		if err := checkSchema(c.Schema, values); err != nil {
			errs = append(errs, fmt.Errorf("the values do not meet the schema of %s: %w", c.Name(), err))
		}
	}
	for _, dependency := range c.Dependencies() {
		if own, ok := values[dependency.Name()].(map[string]any); ok {
			errs = append(errs, checkSchemas(dependency, own))
		}
	}
	return errors.Join(errs...)
}

func checkSchema(text []byte, values map[string]any) error {
	const name = "file:///values.schema.json"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return fmt.Errorf("values.schema.json: %w", err)
	}
	dropOutsideRefs(document)
	compiler := jsonschema.NewCompiler()
	// With no loader for any scheme, a reference that is left can only fail.
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(name, document); err != nil {
		return err
	}
	schema, err := compiler.Compile(name)
	if err != nil {
		return err
	}
	err = schema.Validate(values)
	if failure, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		dropValues(failure)
		_, problems, _ := strings.Cut(failure.Error(), "\n")
		return errors.New(problems)
	}
	return err
}

// dropOutsideRefs leaves unchecked what a schema describes by a reference to another document.
func dropOutsideRefs(document any) {
	own := map[string]bool{"": true}
	object.EachMap(document, func(o map[string]any) {
		if id, ok := o["$id"].(string); ok {
			own[strings.TrimSuffix(id, "#")] = true
		}
	})
	object.EachMap(document, func(o map[string]any) {
		for _, keyword := range []string{"$ref", "$dynamicRef", "$recursiveRef"} {
			ref, _ := o[keyword].(string)
			if target, _, _ := strings.Cut(ref, "#"); !own[target] {
				delete(o, keyword)
			}
		}
		// The library has the standard's own drafts built in.
		if draft, ok := o["$schema"].(string); ok && !strings.Contains(draft, "://json-schema.org/") {
			delete(o, "$schema")
		}
	})
}

// reworded is a kind of failure with another text.
type reworded struct {
	jsonschema.ErrorKind
	text string
}

func (r reworded) LocalizedString(*message.Printer) string { return r.text }

// dropValues rewords the failures that quote a value. The library has its own way to write one, which no mask would match.
func dropValues(failure *jsonschema.ValidationError) {
	text := ""
	switch k := failure.ErrorKind.(type) {
	case *kind.Pattern:
		text = fmt.Sprintf("does not match the pattern %q", k.Want)
	case *kind.Format:
		text = "is no valid " + k.Want
	case *kind.Minimum:
		text = unmet(k, k.Want)
	case *kind.Maximum:
		text = unmet(k, k.Want)
	case *kind.ExclusiveMinimum:
		text = unmet(k, k.Want)
	case *kind.ExclusiveMaximum:
		text = unmet(k, k.Want)
	case *kind.MultipleOf:
		text = unmet(k, k.Want)
	}
	if text != "" {
		failure.ErrorKind = reworded{failure.ErrorKind, text}
	}
	for _, cause := range failure.Causes {
		dropValues(cause)
	}
}

func unmet(k jsonschema.ErrorKind, bound *big.Rat) string {
	number, _ := bound.Float64()
	return fmt.Sprintf("does not meet %s: %v", k.KeywordPath()[0], number)
}
