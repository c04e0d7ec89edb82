// Package sourcetest runs the servers that sources come from, on loopback: Git's own, a chart repository and a registry.
package sourcetest

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// Server is what they all have: a log of requests, a login, and faults.
type Server struct {
	*httptest.Server
	t testing.TB

	mu             sync.Mutex
	requests       []string
	user, password string
	fault          http.HandlerFunc
}

func serve(t testing.TB, handler http.Handler) *Server {
	s := &Server{t: t}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r.Method+" "+r.URL.Path)
		fault, wantUser, wantPassword := s.fault, s.user, s.password
		s.mu.Unlock()
		switch user, password, _ := r.BasicAuth(); {
		case fault != nil:
			fault(w, r)
		case wantUser != "" && (user != wantUser || password != wantPassword):
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		default:
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

// RequireLogin refuses every request that has another.
func (s *Server) RequireLogin(user, password string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.user, s.password = user, password
}

// Fail has a handler answer every request, until it is called with nil.
func (s *Server) Fail(fault http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = fault
}

// Down is a fault that drops the connection.
func Down(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// Hang is a fault that never answers.
func Hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// Count returns how many requests have had a text in their method and path.
func (s *Server) Count(text string) (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, request := range s.requests {
		if strings.Contains(request, text) {
			n++
		}
	}
	return n
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
