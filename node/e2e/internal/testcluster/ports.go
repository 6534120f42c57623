package testcluster

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"syscall"
	"testing"
)

// Test ports and their twins lie below those of bench, and below those that the
// system gives to outgoing connections, so a port stays free across a restart.
const lowestPort, portSpan = 10_000, 5_000

// FreeAddr returns a loopback address that is free for TCP and UDP.
func FreeAddr(t testing.TB) string {
	t.Helper()
	return loopback(FreePorts(t, 1))
}

// FreePorts returns the first of count loopback ports in a row that are free for TCP and UDP.
func FreePorts(t testing.TB, count int) int {
	t.Helper()
	for range 1000 {
		first := lowestPort + rand.IntN(portSpan-count+1)
		var taken error
		for port := first; port < first+count && taken == nil; port++ {
			taken = reserve(t, port)
		}
		if taken == nil {
			return first
		}
	}
	t.Fatal("found no free port")
	return 0
}

// reserve holds a twin of the port until the test ends, which keeps every other
// test, in any process, off the port itself.
func reserve(t testing.TB, port int) error {
	twin, err := net.Listen("tcp", loopback(port+portSpan))
	if err != nil {
		return err
	}
	t.Cleanup(func() { _ = twin.Close() })
	return checkFree(loopback(port))
}

// awaitRelease waits for addresses that this process has closed. A program that
// another test is starting holds a copy of every socket between its fork and its exec.
func awaitRelease(t testing.TB, addrs ...string) {
	t.Helper()
	for _, addr := range addrs {
		Eventually(t, func() error { return checkFree(addr) })
	}
}

func checkFree(addr string) error {
	parsed := netip.MustParseAddrPort(addr)
	target := &syscall.SockaddrInet4{Addr: parsed.Addr().As4(), Port: int(parsed.Port())}
	if err := errors.Join(probe(syscall.SOCK_STREAM, target), probe(syscall.SOCK_DGRAM, target)); err != nil {
		return fmt.Errorf("bind %s: %w", addr, err)
	}
	return nil
}

// probe binds while no fork can copy its socket and so keep the port taken.
// It avoids package net, which takes the same lock on macOS.
func probe(socketType int, target syscall.Sockaddr) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	socket, err := syscall.Socket(syscall.AF_INET, socketType, 0)
	if err != nil {
		return err
	}
	if socketType == syscall.SOCK_STREAM { // as a server does, to pass over closed connections
		err = syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1)
	}
	return errors.Join(err, syscall.Bind(socket, target), syscall.Close(socket))
}

func loopback(port int) string { return fmt.Sprint("127.0.0.1:", port) }
