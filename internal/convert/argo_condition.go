package convert

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"slipway.dev/slipway/api/v1alpha1"
)

var (
	comparison = regexp.MustCompile(
		`^(?:result|result\[0\]|asFloat\(result(?:\[0\])?\))(<=|>=|==|!=|<|>)([-+.0-9eE]+)$`)
	noData   = regexp.MustCompile(`^(len\(result\)==0|isNaN\(result(\[0\])?\))$`)
	someData = regexp.MustCompile(`^(len\(result\)(>|!=)0|!isNaN\(result(\[0\])?\))$`)
)

// bounds turns a metric's conditions into the range of values that pass.
func (s source) bounds(path, success, failure string) (*v1alpha1.PrometheusCheck, error) {
	check, understood := &v1alpha1.PrometheusCheck{}, true
	if success != "" {
		alternatives := alternativesOf(success)
		if slices.ContainsFunc(alternatives, noData.MatchString) {
			s.lose(path+".successCondition",
				"no data and NaN never pass: have the query give a value, as with `or vector(0)`")
		}
		for term := range strings.SplitSeq(strings.Join(slices.DeleteFunc(alternatives, noData.MatchString), "||"), "&&") {
			understood = understood && (someData.MatchString(term) || narrow(check, term, false))
		}
	}
	// In Argo a value that meets both conditions fails.
	if failure != "" {
		for _, term := range alternativesOf(failure) {
			understood = understood && (noData.MatchString(term) || narrow(check, term, true))
		}
	}
	if success != "" && failure != "" {
		s.lose(path+".failureCondition", "a value that meets neither condition fails, where Argo waits for a person")
	}
	empty := check.Min != nil && check.Max != nil && *check.Min > *check.Max
	if !understood || empty || check.Min == nil && check.Max == nil {
		return nil, errors.New("its condition is not a range of numbers, such as result[0] >= 0.95")
	}
	return check, nil
}

func alternativesOf(condition string) []string {
	return strings.Split(strings.Join(strings.Fields(condition), ""), "||")
}

// narrow applies one comparison, or its opposite. Bounds are inclusive, so a strict one becomes the
// nearest number inside the range.
func narrow(check *v1alpha1.PrometheusCheck, term string, negated bool) bool {
	found := comparison.FindStringSubmatch(term)
	if found == nil {
		return false
	}
	operator := found[1]
	if negated {
		operator = map[string]string{"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}[operator]
	}
	value, err := strconv.ParseFloat(found[2], 64)
	switch {
	case err != nil || operator == "!=":
		return false
	case operator == ">":
		value = math.Nextafter(value, math.MaxFloat64)
	case operator == "<":
		value = math.Nextafter(value, -math.MaxFloat64)
	}
	if operator[0] != '<' {
		check.Min = new(max(value, ptr.Deref(check.Min, value)))
	}
	if operator[0] != '>' {
		check.Max = new(min(value, ptr.Deref(check.Max, value)))
	}
	return true
}
