package sourcetest

import (
	"crypto/tls"
	"encoding/pem"
	"io"
	"log"
	"net/http/httptest"
)

// ServeTLS serves the same over HTTPS, on another port. It asks for a client's certificate, and needs none.
func (s *Server) ServeTLS() (url string, ca []byte) {
	secure := httptest.NewUnstartedServer(s.Config.Handler)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	secure.StartTLS()
	s.t.Cleanup(func() {
		secure.CloseClientConnections()
		secure.Close()
	})
	return secure.URL, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})
}
