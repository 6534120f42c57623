package deploy_test

import (
	"net"
	"sync"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
)

// nameServer answers as a container engine does: a name exists while its container runs. Every address is 127.0.0.1.
type nameServer struct {
	addr string

	mu      sync.Mutex
	running map[string]bool
}

func startNameServer(t *testing.T) *nameServer {
	t.Helper()
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = socket.Close() })
	s := &nameServer{addr: socket.LocalAddr().String(), running: map[string]bool{}}
	go func() {
		for packet := make([]byte, 1500); ; {
			size, from, err := socket.ReadFrom(packet)
			if err != nil {
				return
			}
			var query dnsmessage.Message
			if query.Unpack(packet[:size]) != nil || len(query.Questions) != 1 {
				continue
			}
			if reply, err := s.answer(query.ID, query.Questions[0]).Pack(); err == nil {
				_, _ = socket.WriteTo(reply, from) // the client asks again
			}
		}
	}()
	return s
}

func (s *nameServer) set(name string, running bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running[name+"."] = running
}

func (s *nameServer) has(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.running[name+"."]
}

func (s *nameServer) answer(id uint16, question dnsmessage.Question) *dnsmessage.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	reply := &dnsmessage.Message{Header: dnsmessage.Header{ID: id, Response: true}, Questions: []dnsmessage.Question{question}}
	if !s.running[question.Name.String()] {
		reply.RCode = dnsmessage.RCodeNameError
	} else if question.Type == dnsmessage.TypeA {
		reply.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: 600},
			Body:   &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}},
		}}
	}
	return reply
}
