# What the symbols of a class share. The triple days are FTMO's. Crypto's hours are from one week of
# its prices, and the other hours and the smallest lots are estimates.
forex:           { swap_triple_day: Wed, sessions: ["Mon-Fri 00:05-23:55"], session_zone: ny+7, holidays: forex }
metal:           { swap_triple_day: Wed, sessions: ["Mon-Fri 01:05-23:50"], session_zone: ny+7, holidays: chicago }
crypto:          { swap_triple_day: Fri, sessions: ["Mon-Sun 00:05-23:55"] }
index:           { swap_triple_day: Fri, sessions: ["Mon-Fri 01:05-23:50"], session_zone: ny+7, holidays: chicago }
dollar_index:    { swap_triple_day: Fri, sessions: ["Mon-Fri 03:05-23:50"], session_zone: ny+7, holidays: chicago }
europe_index:    { swap_triple_day: Fri, sessions: ["Mon-Fri 08:05-21:50"], session_zone: Europe/Berlin,
                   holidays: paris }
spain_index:     { swap_triple_day: Fri, sessions: ["Mon-Fri 09:05-19:50"], session_zone: Europe/Madrid,
                   holidays: paris }
hong_kong_index: { swap_triple_day: Fri, session_zone: Asia/Hong_Kong, holidays: hong_kong,
                   sessions: ["Mon-Fri 09:20-12:00", "Mon-Fri 13:00-16:30", "Mon-Fri 17:15-24:00",
                              "Tue-Sat 00:00-02:55"] }
oil:             { swap_triple_day: Fri, sessions: ["Mon-Fri 01:05-23:50"], session_zone: ny+7, holidays: chicago }
brent:           { swap_triple_day: Fri, sessions: ["Mon-Fri 03:05-23:50"], session_zone: ny+7, holidays: chicago }
gas:             { swap_triple_day: Fri, sessions: ["Mon-Fri 01:05-23:50"], session_zone: ny+7, holidays: chicago,
                   gap_atr: 5 }
grain:           { swap_triple_day: Fri, sessions: ["Mon-Fri 03:05-15:45", "Mon-Fri 16:35-21:15"],
                   session_zone: ny+7, holidays: new_york }
soft:            { swap_triple_day: Fri, sessions: ["Mon-Fri 04:50-12:55"], session_zone: America/New_York,
                   holidays: new_york }
cotton:          { swap_triple_day: Fri, sessions: ["Mon-Fri 04:05-21:15"], session_zone: ny+7, holidays: new_york }
us_share:        { swap_triple_day: Fri, sessions: ["Mon-Fri 09:35-16:00"], session_zone: America/New_York,
                   holidays: new_york, volume_min: 1, volume_step: 1 }
europe_share:    { swap_triple_day: Fri, sessions: ["Mon-Fri 09:05-17:30"], session_zone: Europe/Berlin,
                   holidays: frankfurt, volume_min: 1, volume_step: 1 }

# Symbols of another exchange than the rest of their class.
GER40.cash:  { holidays: frankfurt }
EU50.cash:   { holidays: frankfurt }
UK100.cash:  { holidays: london }
AUS200.cash: { holidays: sydney }
AIRF:        { holidays: paris }
IBE:         { holidays: paris }
LVMH:        { holidays: paris }
SAN:         { holidays: paris }
TTE:         { holidays: paris }
