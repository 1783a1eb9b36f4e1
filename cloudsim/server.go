package cloudsim

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"time"
)

// Server serves a simulator over plain HTTP on a loopback address.
type Server struct {
	// URL is the endpoint to give to an SDK, with no trailing slash.
	URL string

	http *http.Server
	done chan error
}

// Serve starts a server on address, which must be a loopback IP and a port: a
// simulator checks no credentials. The empty address means a free port on 127.0.0.1.
func Serve(cloud http.Handler, address string) (*Server, error) {
	if cloud == nil { // It would mean http.DefaultServeMux.
		return nil, errors.New("cloudsim: no simulator to serve")
	}
	if address == "" {
		address = "127.0.0.1:0"
	}
	parsed, err := netip.ParseAddrPort(address)
	if err != nil || !parsed.Addr().IsLoopback() {
		return nil, fmt.Errorf("cloudsim: %q is not a loopback IP and port, such as 127.0.0.1:0", address)
	}
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(parsed))
	if err != nil {
		return nil, fmt.Errorf("cloudsim: %w", err)
	}
	s := &Server{
		URL:  "http://" + listener.Addr().String(),
		http: &http.Server{Handler: cloud, ReadHeaderTimeout: 10 * time.Second},
		done: make(chan error, 1),
	}
	go func() {
		defer close(s.done)
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.done <- err
		}
	}()
	return s, nil
}

// Close stops the server and breaks its connections.
func (s *Server) Close() error {
	if s == nil || s.http == nil {
		return nil
	}
	err := s.http.Close()
	return errors.Join(err, <-s.done)
}
