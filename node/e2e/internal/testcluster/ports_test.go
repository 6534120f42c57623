package testcluster

import (
	"errors"
	"net"
	"os/exec"
	"sync"
	"syscall"
	"testing"
)

// keepForking starts programs until the test ends, as parallel tests do.
func keepForking(t *testing.T) {
	var forking sync.WaitGroup
	t.Cleanup(forking.Wait)
	for range 4 {
		forking.Go(func() {
			for t.Context().Err() == nil {
				if err := exec.Command("true").Run(); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
}

func bindAndRelease(addr string) error {
	tcp, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	udp, err := net.ListenPacket("udp", addr)
	if err == nil {
		err = udp.Close()
	}
	return errors.Join(err, tcp.Close())
}

func TestAFreeAddressCanBeBoundWhileOtherTestsStartPrograms(t *testing.T) {
	keepForking(t)
	for range 500 {
		if err := bindAndRelease(FreeAddr(t)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAnAddressCanBeBoundAgainWhileOtherTestsStartPrograms(t *testing.T) {
	keepForking(t)
	addr := FreeAddr(t)
	for range 200 {
		if err := bindAndRelease(addr); err != nil {
			t.Fatal(err)
		}
		awaitRelease(t, addr)
	}
}

func TestAnAddressInUseIsNotFree(t *testing.T) {
	tcpAddr, udpAddr := FreeAddr(t), FreeAddr(t)
	tcp, err := net.Listen("tcp", tcpAddr)
	if err != nil {
		t.Fatal(err)
	}
	defer tcp.Close()
	udp, err := net.ListenPacket("udp", udpAddr)
	if err != nil {
		t.Fatal(err)
	}
	defer udp.Close()
	for _, addr := range []string{tcpAddr, udpAddr} {
		if err := checkFree(addr); !errors.Is(err, syscall.EADDRINUSE) {
			t.Errorf("%s is in use, and the check says: %v", addr, err)
		}
	}
}
