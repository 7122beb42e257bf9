package auth

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/hmac"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"math/big"
	"sync"
	"time"

	h "cuttle.dev/tests/harness"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var encode = base64.RawURLEncoding.EncodeToString

// signer makes tokens with Go's cryptography, which shares no code with the filter's.
type signer struct {
	alg, kid string
	// A crypto.Signer, or the bytes of a shared secret.
	key any
}

const secret = "a shared secret of thirty-two by"

var (
	shared = signer{alg: "HS256", key: []byte(secret)}
	rsaKey = sync.OnceValue(func() *rsa.PrivateKey { return must(rsa.GenerateKey(rand.Reader, 2048)) })
)

func newSigner(alg, kid string) signer {
	curves := map[string]elliptic.Curve{"ES256": elliptic.P256(), "ES384": elliptic.P384(), "ES512": elliptic.P521()}
	switch alg[:2] {
	case "ES":
		return signer{alg, kid, must(ecdsa.GenerateKey(curves[alg], rand.Reader))}
	case "Ed":
		return signer{alg, kid, ed25519.NewKeyFromSeed([]byte(rand.Text() + rand.Text())[:ed25519.SeedSize])}
	}
	return signer{alg, kid, rsaKey()}
}

func (s signer) sign(text []byte) []byte {
	if key, ok := s.key.(ed25519.PrivateKey); ok {
		return ed25519.Sign(key, text)
	}
	hash := map[string]crypto.Hash{"256": crypto.SHA256, "384": crypto.SHA384, "512": crypto.SHA512}[s.alg[2:]]
	digester := hash.New()
	if key, ok := s.key.([]byte); ok {
		digester = hmac.New(hash.New, key)
	}
	digester.Write(text)
	digest := digester.Sum(nil)
	switch key := s.key.(type) {
	case *ecdsa.PrivateKey:
		r, s, err := ecdsa.Sign(rand.Reader, key, digest)
		size := (key.Params().BitSize + 7) / 8
		return append(must(r, err).FillBytes(make([]byte, size)), s.FillBytes(make([]byte, size))...)
	case *rsa.PrivateKey:
		if s.alg[0] == 'P' {
			return must(rsa.SignPSS(rand.Reader, key, hash, digest, &rsa.PSSOptions{SaltLength: rsa.PSSSaltLengthEqualsHash}))
		}
		return must(rsa.SignPKCS1v15(rand.Reader, key, hash, digest))
	}
	return digest
}

// raw signs any text as a header and claims.
func (s signer) raw(header, claims string) string {
	text := encode([]byte(header)) + "." + encode([]byte(claims))
	return text + "." + encode(s.sign([]byte(text)))
}

// in returns the Unix time of a moment from now.
func in(d time.Duration) int64 { return time.Now().Add(d).Unix() }

// claims returns those of a good token for alice, with changes.
func claims(changes object) string {
	return toJSON(with(object{"sub": "alice", "exp": in(time.Hour)}, changes))
}

func (s signer) token(changes object) string {
	header := object{"alg": s.alg, "typ": "JWT"}
	if s.kid != "" {
		header["kid"] = s.kid
	}
	return s.raw(toJSON(header), claims(changes))
}

func bearer(token string) string { return "Authorization: Bearer " + token }

// header returns the Authorization header for a token.
func (s signer) header(changes object) string { return bearer(s.token(changes)) }

func (s signer) pem() string {
	der := must(x509.MarshalPKIXPublicKey(s.key.(crypto.Signer).Public()))
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}))
}

func (s signer) jwk() object {
	jwk := object{"kid": s.kid, "alg": s.alg, "use": "sig"}
	switch key := s.key.(crypto.Signer).Public().(type) {
	case *rsa.PublicKey:
		return with(jwk, object{"kty": "RSA", "n": encode(key.N.Bytes()), "e": encode(big.NewInt(int64(key.E)).Bytes())})
	case *ecdsa.PublicKey:
		point := must(key.Bytes())[1:]
		half := len(point) / 2
		return with(jwk, object{"kty": "EC", "crv": key.Params().Name, "x": encode(point[:half]), "y": encode(point[half:])})
	default:
		return with(jwk, object{"kty": "OKP", "crv": "Ed25519", "x": encode(key.(ed25519.PublicKey))})
	}
}

func keySet(keys ...object) string { return toJSON(object{"keys": keys}) }

// sharedJWT is a jwt filter that accepts the tokens of shared.
func sharedJWT(config object) h.Resource {
	return filter("jwt", with(object{"secretCredential": "secret"}, config), h.Credential("secret", secret))
}
