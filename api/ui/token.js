// The bearer token, which is kept for this tab alone, and the view that asks for it.
import { refresh } from "./address.js";
import { card, failure, field, form, heading, input, row, submit } from "./widgets.js";

const KEY = "forecastd-token";

export const token = () => sessionStorage.getItem(KEY);

export function forgetToken() {
  sessionStorage.removeItem(KEY);
}

export function tokenView() {
  const wasWrong = token() !== null;
  forgetToken();
  const keep = (values) => {
    sessionStorage.setItem(KEY, values.token.trim());
    refresh();
  };
  // A header holds only ASCII.
  const secret = input("token", "", { type: "password", required: true, pattern: "[ -~]+", autofocus: true });
  return [
    heading("This daemon needs its token", "The page keeps it until this tab is closed."),
    card(
      null,
      form(keep, row(field("Token", secret, true), submit("Continue"))),
      wasWrong && failure("That token is wrong."),
    ),
  ];
}
