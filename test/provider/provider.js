// An OpenID provider on loopback. Any password is right, and an account is in the group of its own name.
import Provider from "oidc-provider";

const { issuer, callback, key } = JSON.parse(process.argv[2]);
const provider = new Provider(issuer, {
  clients: [{ client_id: "foghorn", client_secret: "client-secret", redirect_uris: [callback] }],
  jwks: { keys: [key] },
  claims: { openid: ["sub"], profile: ["groups", "preferred_username"] },
  findAccount: (_, id) => ({ accountId: id, claims: () => ({ sub: id, preferred_username: id, groups: [id] }) }),
});
// Its own forms would fetch a font from elsewhere.
provider.use(async (ctx, next) => {
  await next();
  ctx.set("Content-Security-Policy", "default-src 'self' 'unsafe-inline'");
});
provider.listen(Number(new URL(issuer).port), "127.0.0.1");
