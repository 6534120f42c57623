package keyspace

import (
	"crypto/aes"
	"encoding/hex"
	"strconv"
	"testing"
)

// The nine FF1 samples of NIST SP 800-38G.
func TestFF1ReproducesNISTSamples(t *testing.T) {
	const (
		key128 = "2B7E151628AED2A6ABF7158809CF4F3C"
		key192 = key128 + "EF4359D8D580AA4F"
		key256 = key192 + "7F036D6F04FC6A94"
		digits = "0123456789abcdefghijklmnopqrstuvwxyz"
	)
	samples := []struct {
		key, tweak string
		radix      int
		want       string
	}{
		{key128, "", 10, "2433477484"},
		{key128, "9876543210", 10, "6124200773"},
		{key128, "7777pqrs777", 36, "a9tv40mll9kdu509eum"},
		{key192, "", 10, "2830668132"},
		{key192, "9876543210", 10, "2496655549"},
		{key192, "7777pqrs777", 36, "xbj3kv35jrawxv32ysr"},
		{key256, "", 10, "6657667009"},
		{key256, "9876543210", 10, "1001623463"},
		{key256, "7777pqrs777", 36, "xs8a0azh2avyalyzuwd"},
	}
	for i, sample := range samples {
		key, _ := hex.DecodeString(sample.key)
		block, err := aes.NewCipher(key)
		if err != nil {
			t.Fatal(err)
		}
		plaintext := digits[:len(sample.want)]
		left, _ := strconv.ParseUint(plaintext[:len(plaintext)/2], sample.radix, 64)
		right, _ := strconv.ParseUint(plaintext[len(plaintext)/2:], sample.radix, 64)
		cipher := newFF1(block, []byte(sample.tweak), digits[:sample.radix], len(plaintext))
		if got := cipher.encrypt(left, right); got != sample.want {
			t.Errorf("sample %d: got %s, want %s", i+1, got, sample.want)
		}
		if whole, err := strconv.ParseUint(plaintext, sample.radix, 64); err == nil {
			if got := cipher.encryptNumber(whole); got != sample.want {
				t.Errorf("sample %d as one number: got %s, want %s", i+1, got, sample.want)
			}
		}
	}
}

func TestFF1PermutesAWholeDomain(t *testing.T) {
	block, _ := aes.NewCipher(testKey())
	for _, length := range []int{4, 5} { // equal and unequal halves
		cipher := newFF1(block, nil, "0123456789", length)
		seen := map[string]bool{}
		for number := range power(10, length) {
			seen[cipher.encryptNumber(number)] = true
		}
		if uint64(len(seen)) != power(10, length) {
			t.Errorf("length %d: %d distinct texts, want %d", length, len(seen), power(10, length))
		}
	}
}
