// An OpenID Connect provider for tests. It prints its issuer, and ends when its standard input does.
import { createServer } from "node:http";
import process from "node:process";
import { pathToFileURL } from "node:url";

const [library, callback, claimsIn] = process.argv.slice(2);
const { default: Provider } = await import(pathToFileURL(library));

// Any password fits. The login is a name, and then its groups: ada+staff+admins.
function claimsOf(login) {
  const [name, ...groups] = login.split("+");
  return { sub: login, email: `${name}@example.com`, email_verified: !groups.includes("unverified"), groups };
}

const server = createServer().listen(0, "127.0.0.1", () => {
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const provider = new Provider(issuer, {
    clients: [{ client_id: "slugring", client_secret: "the-client-secret", redirect_uris: [callback] }],
    claims: { email: ["email", "email_verified"], groups: ["groups"] },
    conformIdTokenClaims: claimsIn === "userinfo",
    pkce: { required: () => true },
    findAccount: (_, login) => ({ accountId: login, claims: () => claimsOf(login) }),
  });
  // Its pages would load a font from another site.
  provider.use((context, next) => {
    context.set("Content-Security-Policy", "default-src 'self'; style-src 'unsafe-inline'; script-src 'unsafe-inline'");
    return next();
  });
  server.on("request", provider.callback());
  process.stdout.write(`issuer ${issuer}\n`);
});
process.stdin.on("end", () => process.exit()).resume();
