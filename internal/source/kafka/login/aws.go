package login

import (
	"cmp"
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/twmb/franz-go/pkg/sasl"
	msk "github.com/twmb/franz-go/pkg/sasl/aws"
)

// mskIAM logs in with whatever credentials the AWS SDK finds, and renews them.
func mskIAM(options jaas) (sasl.Mechanism, error) {
	found, err := config.LoadDefaultConfig(context.Background(), config.WithSharedConfigProfile(options["awsProfileName"]), config.WithRegion(options["awsStsRegion"]))
	if err != nil {
		return nil, fmt.Errorf("cannot load AWS's settings: %w", err)
	}
	provider := found.Credentials
	if role := options["awsRoleArn"]; role != "" {
		provider = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(found), role, func(o *stscreds.AssumeRoleOptions) {
			o.RoleSessionName = cmp.Or(options["awsRoleSessionName"], "foghorn")
			if id := options["awsRoleExternalId"]; id != "" {
				o.ExternalID = &id
			}
		}))
	}
	return msk.ManagedStreamingIAM(func(ctx context.Context) (msk.Auth, error) {
		c, err := provider.Retrieve(ctx)
		if err != nil {
			return msk.Auth{}, fmt.Errorf("no AWS credentials were found in the environment, a profile or a role (%s)", err.Error())
		}
		return msk.Auth{AccessKey: c.AccessKeyID, SecretKey: c.SecretAccessKey, SessionToken: c.SessionToken, UserAgent: "foghorn"}, nil
	}), nil
}
