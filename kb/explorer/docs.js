// The API's docs. Their examples come from the store, so they are fetched anew with each token.
"use strict";

/** The token is the explorer's too, and is kept until the tab closes. */
const sharedToken = () => ({
  statePlugins: {
    auth: {
      wrapActions: {
        authorize: (original) => (given) => {
          original(given);
          if (given.token.value === sessionStorage.getItem("token")) return;
          sessionStorage.setItem("token", given.token.value);
          location.reload();
        },
        logout: (original) => (names) => {
          sessionStorage.removeItem("token");
          original(names);
        },
      },
    },
  },
});

const token = sessionStorage.getItem("token");
const docs = SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#docs",
  validatorUrl: null,
  defaultModelsExpandDepth: 0,
  tryItOutEnabled: true,
  plugins: [sharedToken],
  requestInterceptor(request) {
    if (request.loadSpec && token) request.headers.Authorization = `Bearer ${token}`;
    return request;
  },
  onComplete: () => token && docs.preauthorizeApiKey("token", token),
});
