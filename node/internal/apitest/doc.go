// Package apitest tests the HTTP API as its users meet it, on whole clusters.
package apitest
