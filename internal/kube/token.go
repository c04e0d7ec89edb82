package kube

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"time"
)

// TokenLifetime is what is asked for a pull agent's token. A hub may grant less, so only the token itself says how
// long it lasts.
const TokenLifetime = 30 * 24 * time.Hour

// Life is the time in which a token is good.
type Life struct{ Issued, Expires time.Time }

// claims are what is read of a JSON web token.
type claims struct {
	Issued     int64 `json:"iat"`
	Expires    int64 `json:"exp"`
	Kubernetes struct {
		Account struct {
			UID string `json:"uid"`
		} `json:"serviceaccount"`
	} `json:"kubernetes.io"`
}

// claimsOf does not verify them. Any other token has none.
func claimsOf(token string) claims {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return claims{}
	}
	var c claims
	data, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(data, &c) != nil {
		return claims{}
	}
	return c
}

// LifeOf returns false for a token that is no JSON web token, and for one that never expires.
func LifeOf(token string) (Life, bool) {
	c := claimsOf(token)
	if c.Expires == 0 {
		return Life{}, false
	}
	return Life{Issued: time.Unix(c.Issued, 0).UTC(), Expires: time.Unix(c.Expires, 0).UTC()}, true
}

// AccountOf returns the UID of the ServiceAccount that a token claims to be of, or "".
func AccountOf(token string) string { return claimsOf(token).Kubernetes.Account.UID }

// Length is how long the token was granted for.
func (l Life) Length() time.Duration { return l.Expires.Sub(l.Issued) }
