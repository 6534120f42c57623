package keyspace

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/subtle"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
)

const feistelRounds = 10

// ff1 is the FF1 cipher of NIST SP 800-38G for texts of one length, each half
// of which fits in 63 bits. Letters in comments are the standard's.
type ff1 struct {
	aes        cipher.Block
	digits     string
	length     int       // n
	sizes      [2]uint64 // radix^u and radix^v: how many left and right halves there are
	halfBytes  int       // b
	roundBytes int       // d, which is 8 or 12
	// chained is the CBC-MAC of P‖Q just before its last encryption, with zeros
	// for the round number and the half. Those two are all that varies, and they
	// lie in the last block, so a round costs one AES block.
	chained [aes.BlockSize]byte
}

func newFF1(block cipher.Block, tweak []byte, digits string, length int) *ff1 {
	radix, u := uint64(len(digits)), length/2
	f := &ff1{aes: block, digits: digits, length: length}
	f.sizes = [2]uint64{power(radix, u), power(radix, length-u)}
	f.halfBytes = (bits.Len64(f.sizes[1]-1) + 7) / 8
	f.roundBytes = 4*((f.halfBytes+3)/4) + 4

	p := []byte{1, 2, 1, 0, byte(radix >> 8), byte(radix), feistelRounds, byte(u)}
	p = binary.BigEndian.AppendUint32(p, uint32(length))
	p = binary.BigEndian.AppendUint32(p, uint32(len(tweak)))
	q := make([]byte, (len(tweak)+1+f.halfBytes+aes.BlockSize-1)/aes.BlockSize*aes.BlockSize)
	copy(q, tweak)

	copy(f.chained[:], p)
	for next := range slices.Chunk(q, aes.BlockSize) {
		block.Encrypt(f.chained[:], f.chained[:])
		subtle.XORBytes(f.chained[:], f.chained[:], next)
	}
	return f
}

// encryptNumber enciphers the text that spells number, which is below radix^length.
func (f *ff1) encryptNumber(number uint64) string {
	return f.encrypt(number/f.sizes[1], number%f.sizes[1])
}

// encrypt enciphers the text whose halves spell left and right.
func (f *ff1) encrypt(left, right uint64) string {
	// One buffer serves as the AES block and then as the text.
	buffer := make([]byte, max(aes.BlockSize, f.length))
	for round := range feistelRounds {
		size := f.sizes[round%2]
		left, right = right, (left+f.scramble(buffer, round, right, size))%size
	}
	text := buffer[:f.length]
	spell(text[:f.length/2], left, f.digits)
	spell(text[f.length/2:], right, f.digits)
	return string(text)
}

// decryptNumber undoes encryptNumber. It is not ok if the text has a character that is no digit.
func (f *ff1) decryptNumber(text string) (number uint64, ok bool) {
	var halves [2]uint64
	for at := range len(text) {
		digit := strings.IndexByte(f.digits, text[at])
		if digit < 0 {
			return 0, false
		}
		half := &halves[min(1, at/(f.length/2))]
		*half = *half*uint64(len(f.digits)) + uint64(digit)
	}
	left, right, block := halves[0], halves[1], make([]byte, aes.BlockSize)
	for round := feistelRounds - 1; round >= 0; round-- {
		size := f.sizes[round%2]
		left, right = (right+size-f.scramble(block, round, left, size))%size, left
	}
	return left*f.sizes[1] + right, true
}

// scramble is the round function: y modulo size.
func (f *ff1) scramble(block []byte, round int, half, size uint64) uint64 {
	copy(block, f.chained[:])
	binary.BigEndian.PutUint64(block[8:], binary.BigEndian.Uint64(block[8:])^half)
	block[aes.BlockSize-1-f.halfBytes] ^= byte(round)
	f.aes.Encrypt(block, block)
	if f.roundBytes == 8 {
		return binary.BigEndian.Uint64(block) % size
	}
	return bits.Rem64(uint64(binary.BigEndian.Uint32(block)), binary.BigEndian.Uint64(block[4:]), size)
}
